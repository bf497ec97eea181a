// Calls that open a file chooser or a prompt of the browser's, or copy text, with no event that the reader could hear.
import { each, getOwnPropertyDescriptor, getter, method, then } from "./builtins.js";
import { hookMethod } from "./hooks.js";

/** @import { Ask } from "../channel.js" */

const ignore = () => {};

/** @param {Ask} ask */
function watchClipboard(ask) {
  const { Blob, Clipboard, ClipboardItem } = window;
  if (!Clipboard) return;
  const blobOf = method(ClipboardItem.prototype, "getType");
  const textOf = method(Blob.prototype, "text");
  const noteCopied = (/** @type {string} */ text) => void ask("reader", "copied", text);
  hookMethod(Clipboard.prototype, "writeText", (_, values) => {
    if (typeof values[0] === "string") noteCopied(values[0]);
  });
  hookMethod(Clipboard.prototype, "write", (_, values) => {
    noteCopied("");
    then(blobOf(values[0][0], "text/plain"), (/** @type {Blob} */ blob) => void then(textOf(blob), noteCopied, ignore), ignore);
  });
}

/** @param {Ask} ask */
export function watchSilentCalls(ask) {
  const { CredentialsContainer, Element, HTMLElement, HTMLInputElement, MediaDevices, PaymentRequest } = window;
  const tagOf = getter(Element.prototype, "localName");
  const onActivation = (/** @type {Element} */ element) => {
    if (tagOf(element) === "input") ask("reader", "activated", null, [element]);
  };
  hookMethod(HTMLElement.prototype, "click", onActivation);
  hookMethod(HTMLInputElement.prototype, "showPicker", onActivation);

  /** @type {(kind: string, detail?: string) => void} `steps/prompts.py` has the words for each kind. */
  const asked = (kind, detail = "") => void ask("reader", "asked", [kind, detail]);
  each(["showOpenFilePicker", "showSaveFilePicker", "showDirectoryPicker"], (name) => hookMethod(window, name, () => asked("picker", name)));
  each(["get", "create"], (name) => {
    hookMethod(CredentialsContainer?.prototype, name, (_, values) => {
      const option = (/** @type {string} */ key) => getOwnPropertyDescriptor(values[0], key)?.value;
      if (option("publicKey") && option("mediation") !== "conditional") asked("passkey");
    });
  });
  hookMethod(MediaDevices?.prototype, "getDisplayMedia", () => asked("screen"));
  hookMethod(PaymentRequest?.prototype, "show", () => asked("payment"));
  hookMethod(window, "print", () => asked("print"));
  hookMethod(window, "open", (_, values) => {
    if (typeof values[0] === "string") asked("window", values[0]);
  });
  watchClipboard(ask);
}
