// What a browser would put up over the page: its dialog, a select's list, a calendar, a file chooser.
import { make, part, setText } from "./dom.js";
import { focusPage } from "./input.js";
import { send } from "./live.js";
import { report, state, update, watch } from "./state.js";

const MOST_FILE_BYTES = 25 * 2 ** 20;
const LEAVING = "Leave this page? What you entered may not be saved.";

/** Shows a form while `key` is set, and calls `prepare` once for each key. Escape presses its last button. */
function prompt(id, keyOf, prepare) {
  const form = part(id);
  let shown = null;
  let answered = null;
  watch(["view", "picker", "driver", "opened"], () => {
    const wanted = (state.opened && keyOf()) || null;
    if (wanted !== answered) answered = null;
    const key = answered ? null : wanted;
    const canAnswer = state.driver === "you";
    form.firstElementChild.disabled = !canAnswer;
    form.hidden = !key;
    if (key && key !== shown) prepare(form);
    if (key && canAnswer && (key !== shown || document.activeElement === part("keys"))) form.querySelector("[data-first]:not([hidden])")?.focus();
    if (!key && shown) focusPage();
    shown = key;
  });
  form.addEventListener("keydown", (event) => event.key === "Escape" && [...form.querySelectorAll("button:not([hidden])")].at(-1).click());
  return (gesture) => {
    if (gesture) send(gesture);
    answered = shown;
    shown = null; // Or the next view would move the focus once more, from wherever the person has put it by then.
    form.hidden = true;
    focusPage();
  };
}

const placeKey = () => `${state.opened.id} ${state.view.instance_id} ${state.view.tab}`;

const answerDialog = prompt(
  "page-dialog",
  () => state.view?.dialog && `${placeKey()} ${state.view.dialog.serial}`,
  (form) => {
    const { kind, message, default: usual } = state.view.dialog;
    setText(part("dialog-message"), kind === "beforeunload" ? LEAVING : message);
    form.text.hidden = kind !== "prompt";
    form.text.value = usual;
    form.text.select();
    form.querySelector("[value=dismiss]").hidden = kind === "alert";
  },
);
part("page-dialog").onsubmit = (event) => {
  event.preventDefault();
  answerDialog({ kind: event.submitter.value, text: event.target.text.value });
};

function optionButtons({ options, value }) {
  return options.flatMap(({ label, group, disabled }, index) => {
    const button = make("button", { type: "button", role: "option", disabled, onclick: () => pick(String(index)) }, label || "\u00a0");
    button.ariaSelected = String(String(index) === value);
    if (String(index) === value && !disabled) button.dataset.first = "";
    return group && group !== options[index - 1]?.group ? [make("b", {}, group), button] : [button];
  });
}

const closePicker = prompt(
  "picker",
  () => state.picker,
  (form) => {
    const { kind, label, value, least, most, step } = state.picker;
    const isList = kind === "select";
    setText(part("picker-label"), label || "Choose");
    part("options").replaceChildren(...(isList ? optionButtons(state.picker) : []));
    form.value.hidden = part("picker-set").hidden = isList;
    Object.assign(form.value, { type: isList ? "text" : kind, min: least, max: most, step, value: isList ? "" : value });
  },
);

function pick(text) {
  closePicker(text === null ? null : { kind: "pick", text, tab: state.picker.tab });
  update({ picker: null });
}

part("picker").onsubmit = (event) => {
  event.preventDefault();
  pick(event.target.value.value);
};
part("picker-cancel").onclick = () => pick(null);
part("options").onkeydown = (event) => {
  const options = [...part("options").querySelectorAll("button:enabled")];
  const index = options.indexOf(event.target);
  const later = [...options.slice(index + 1), ...options];
  const byLetter = event.key.trim().length === 1 && later.find((option) => option.textContent.toLowerCase().startsWith(event.key.toLowerCase()));
  const next = { ArrowDown: options[index + 1], ArrowUp: options[index - 1], Home: options[0], End: options.at(-1) }[event.key] ?? byLetter;
  if (!next) return;
  event.preventDefault();
  next.focus();
};

const answerChooser = prompt(
  "chooser",
  () => state.driver === "you" && state.view?.chooser && `${placeKey()} ${state.view.chooser.serial}`,
  (form) => {
    form.reset();
    form.files.multiple = state.view.chooser.takes_several;
  },
);

const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, type: file.type, data: reader.result.slice(reader.result.lastIndexOf(",") + 1) });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });

part("chooser").files.onchange = async ({ target }) => {
  const { opened, view } = state;
  const chosen = [...target.files];
  if (chosen.reduce((sum, { size }) => sum + size, 0) > MOST_FILE_BYTES) return report(new Error("Files may be 25 MB in all."));
  const files = await Promise.all(chosen.map(encoded)).catch(report);
  if (files && state.opened === opened) answerChooser({ kind: "files", files, tab: view.tab });
};
part("chooser-cancel").onclick = () => answerChooser({ kind: "files" });
