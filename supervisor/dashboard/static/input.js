// From a person's mouse, fingers and keyboard to gestures.
import { part } from "./dom.js";
import { send } from "./live.js";
import { state, watch } from "./state.js";

const screen = part("screen");
/** It has the focus in the picture's place, since only a field gets dead keys, an input method, and a phone's keyboard. */
const keys = part("keys");
/** What that field holds at rest, so that a phone's Backspace has something to delete. */
const FILLER = "\u200b".repeat(8);
const SWIPE_PIXELS = 8;
const LONG_PRESS_MS = 400;
const NO_KEYS = /^(Shift|Control|Alt|AltGraph|Meta|OS|Fn|Dead|CapsLock|NumLock|Process|Unidentified|Compose)$/;
const isDriving = () => state.driver === "you";
const hasKeyboard = () => matchMedia("(pointer: fine)").matches;

export function focusPage() {
  if (isDriving() && hasKeyboard()) keys.focus({ preventScroll: true });
}

watch(["driver"], () => {
  keys.disabled = !isDriving();
  if (isDriving()) screen.tabIndex = -1;
  else screen.removeAttribute("tabindex");
  focusPage();
});
screen.onfocus = focusPage;

function placeOf(event) {
  const box = screen.getBoundingClientRect();
  return { x: (event.clientX - box.left) / box.width, y: (event.clientY - box.top) / box.height };
}

const modifiersOf = (event) => [(event.ctrlKey || event.metaKey) && "ControlOrMeta", event.altKey && "Alt", event.shiftKey && "Shift"].filter(Boolean);

// The mouse.

function sendPress(kind, event) {
  send({ kind, ...placeOf(event), button: ["left", "middle", "right"][event.button] ?? "left", count: event.detail || 1, modifiers: modifiersOf(event) });
}

screen.onmousedown = (event) => {
  if (!isDriving()) return;
  event.preventDefault();
  finishComposing();
  keys.focus({ preventScroll: true });
  sendPress("down", event);
};
screen.onmouseup = (event) => sendPress("up", event);
screen.onmousemove = (event) => state.view?.state === "live" && send({ kind: "move", ...placeOf(event) });
screen.oncontextmenu = () => !isDriving();
screen.addEventListener(
  "wheel",
  (event) => {
    if (!isDriving()) return;
    event.preventDefault();
    const pixels = [1, 40, 600][event.deltaMode];
    send({ kind: "wheel", ...placeOf(event), delta: [event.deltaX * pixels, event.deltaY * pixels] });
  },
  { passive: false },
);

// A finger taps, swipes to scroll, or rests and then drags.

let touch = null;

screen.onpointerdown = (event) => {
  if (!isDriving()) return;
  screen.setPointerCapture(event.pointerId);
  if (event.pointerType === "mouse") return;
  event.preventDefault();
  if (touch) return endTouch(); // A second finger zooms the dashboard.
  const start = placeOf(event);
  const timer = setTimeout(() => {
    touch.mode = "drag";
    send({ kind: "down", ...start });
  }, LONG_PRESS_MS);
  touch = { id: event.pointerId, start, last: start, clientX: event.clientX, clientY: event.clientY, mode: "tap", timer };
};

screen.onpointermove = (event) => {
  if (touch?.id !== event.pointerId) return;
  const place = placeOf(event);
  if (touch.mode === "tap") {
    if (Math.hypot(event.clientX - touch.clientX, event.clientY - touch.clientY) < SWIPE_PIXELS) return;
    clearTimeout(touch.timer);
    touch.mode = "swipe";
  }
  if (touch.mode === "drag") send({ kind: "move", ...place });
  else send({ kind: "swipe", ...touch.start, delta: [touch.last.x - place.x, touch.last.y - place.y] });
  touch.last = place;
};

function endTouch() {
  clearTimeout(touch.timer);
  if (touch.mode === "drag") send({ kind: "up", ...touch.last });
  touch = null;
}

screen.onpointerup = (event) => {
  if (touch?.id !== event.pointerId) return;
  if (touch.mode === "tap") {
    finishComposing();
    for (const kind of ["down", "up"]) send({ kind, ...touch.start });
  }
  endTouch();
};
screen.onpointercancel = () => touch && endTouch();
// Or the tap would take the focus, and with it the phone's keyboard.
screen.addEventListener("touchend", (event) => isDriving() && event.cancelable && event.preventDefault());

// The keyboard.

let isComposing = false;

function reset() {
  keys.value = FILLER;
  keys.classList.remove("composing");
}

function sendEdits() {
  const kept = /^\u200b*/.exec(keys.value)[0].length;
  for (let deleted = kept; deleted < FILLER.length; deleted++) send({ kind: "key", text: "Backspace" });
  keys.value
    .replaceAll("\u200b", "")
    .split("\n")
    .forEach((text, index) => {
      if (index) send({ kind: "key", text: "Enter" });
      if (text) send({ kind: "text", text });
    });
  reset();
}

function finishComposing() {
  if (!isComposing) return;
  keys.blur();
  keys.focus({ preventScroll: true });
}

keys.onfocus = reset;
keys.oninput = () => isComposing || sendEdits();
keys.addEventListener("compositionstart", () => {
  isComposing = true;
  keys.classList.add("composing");
});
keys.addEventListener("compositionend", () => {
  isComposing = false;
  sendEdits();
});

keys.onkeydown = (event) => {
  const isChord = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const pastes = (isChord && event.key.toLowerCase() === "v") || (event.shiftKey && event.key === "Insert");
  const isText = [...event.key].length === 1 && !isChord;
  if (event.isComposing || event.keyCode === 229 || NO_KEYS.test(event.key) || pastes || isText) return;
  event.preventDefault();
  if (event.key === "Escape" && event.shiftKey) part("control").focus();
  else send({ kind: "key", text: [...modifiersOf(event), event.key].join("+") });
};

keys.onpaste = (event) => {
  event.preventDefault();
  const text = event.clipboardData.getData("text");
  if (text) send({ kind: "paste", text });
};

part("show-keyboard").onclick = () => keys.focus({ preventScroll: true });
for (const button of document.querySelectorAll("#touch-keys [value]")) {
  button.onpointerdown = (event) => event.preventDefault();
  button.onclick = () => {
    finishComposing();
    send({ kind: "key", text: button.value });
  };
}
