// Dropping files or data on an element, as if they came from outside the page.
import { dom } from "./dom.js";
import { Refusal, resolve } from "./resolve.js";

/**
 * @param {object} request
 * @param {number} request.id
 * @param {{name: string, type: string, base64: string}[]} request.files
 * @param {Record<string, string>} request.data By MIME type.
 */
export function drop({ id, files, data }) {
  const element = resolve(id);
  const dataTransfer = new DataTransfer();
  for (const { name, type, base64 } of files) {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
    dataTransfer.items.add(new File([bytes], name, { type }));
  }
  for (const [type, value] of Object.entries(data)) dataTransfer.setData(type, value);
  const box = dom.getBoundingClientRect(element);
  const options = { bubbles: true, cancelable: true, composed: true, clientX: box.x + box.width / 2, clientY: box.y + box.height / 2, dataTransfer };
  const isCancelled = (/** @type {string} */ type) => !dom.dispatchEvent(element, new DragEvent(type, options));
  isCancelled("dragenter");
  // A page accepts a drop by cancelling this event.
  const accepts = isCancelled("dragover");
  isCancelled(accepts ? "drop" : "dragleave");
  if (!accepts) throw new Refusal("no_drop");
}
