// The cards' pictures. They are taken one at a time, and only for cards in sight, so that watching costs the fleet little.
import { ask, isConnected } from "./api.js";
import { pause, setText } from "./dom.js";
import { state, watch } from "./state.js";
import { span } from "./words.js";

const ROUND_MS = 1500;
const FRESH_MS = 8000;
/** By card: `{ place, takenAt, hasFailed }`, where `place` is the page that it should show. */
const thumbnails = new WeakMap();
const inSight = new Set();
const sight = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) {
    if (isIntersecting) inSight.add(target);
    else inSight.delete(target);
    drawAge(target);
  }
});

export function followThumbnail(card) {
  thumbnails.set(card, { place: null, takenAt: 0, hasFailed: false });
  sight.observe(card);
}

export function forgetThumbnail(card) {
  sight.unobserve(card);
  inSight.delete(card);
  setPicture(card, null);
}

function setPicture(card, blob) {
  const image = card.querySelector("img");
  URL.revokeObjectURL(image.src);
  if (blob) image.src = URL.createObjectURL(blob);
  else image.removeAttribute("src");
  thumbnails.get(card).takenAt = blob ? Date.now() : 0;
}

export function drawThumbnail(card, { tab, instance }) {
  const thumbnail = thumbnails.get(card);
  const place = tab ? `${tab.instance_id} ${tab.url}` : null;
  if (place !== thumbnail.place) thumbnail.hasFailed = true;
  if (!place) setPicture(card, null);
  Object.assign(thumbnail, { place, isRunning: instance?.state === "running" });
  drawAge(card);
}

function drawAge(card) {
  const { takenAt, hasFailed, isRunning } = thumbnails.get(card);
  const age = Date.now() - takenAt;
  const isOld = takenAt > 0 && (hasFailed || !isRunning || age > FRESH_MS || !isConnected());
  card.querySelector(".picture").classList.toggle("old", isOld);
  setText(card.querySelector(".age"), isOld && age > 2 * ROUND_MS ? `Picture from ${span(age / 1000)} ago` : "");
}

async function take(card) {
  const thumbnail = thumbnails.get(card);
  const { place } = thumbnail;
  const response = await ask(`sessions/${card.dataset.key}/frame`).catch(() => null);
  const blob = response?.status === 200 && (await response.blob().catch(() => null));
  if (!card.isConnected || place !== thumbnail.place) return;
  thumbnail.hasFailed = !blob;
  if (blob) setPicture(card, blob);
  drawAge(card);
}

async function keepTaking() {
  for (;;) {
    for (const card of [...inSight]) {
      const { place, isRunning } = thumbnails.get(card);
      if (place && isRunning && inSight.has(card) && isConnected() && !document.hidden && !state.opened) await take(card);
    }
    await pause(inSight.size ? ROUND_MS : 200);
  }
}

watch(["now", "connection"], () => inSight.forEach(drawAge));
keepTaking();
