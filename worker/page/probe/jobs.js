// Follows what the browser does on another thread: a database, reading a chosen file, hashing a password, decoding a picture.
import { each, listen } from "./builtins.js";
import { begin, finish, follow } from "./causes.js";
import { hookMethod } from "./hooks.js";

/** @type {(owner: object | undefined, names: string[], label: string) => void} */
const followPromises = (owner, names, label) =>
  each(names, (name) => hookMethod(owner, name, () => (promise) => follow(promise, begin("connection", { label }))));

/** @type {(target: EventTarget, endings: string[], label: string) => void} */
const followEvents = (target, endings, label) => {
  const work = begin("connection", { label });
  if (work.action) each(endings, (type) => listen(target, type, () => finish(work)));
};

export function followJobs() {
  const { Blob, FileReader, IDBDatabase, SubtleCrypto } = window;
  const cryptography = ["digest", "deriveBits", "deriveKey", "generateKey", "importKey", "encrypt", "decrypt", "sign", "verify"];
  followPromises(Blob.prototype, ["text", "arrayBuffer", "bytes"], "reading a file");
  followPromises(SubtleCrypto?.prototype, cryptography, "cryptography");
  followPromises(window, ["createImageBitmap"], "decoding an image");
  followPromises(window.WebAssembly, ["compile", "instantiate", "compileStreaming", "instantiateStreaming"], "compiling WebAssembly");
  followPromises(window.HTMLImageElement.prototype, ["decode"], "decoding an image");
  followPromises(window.Reflect.getPrototypeOf(window.scheduler) ?? undefined, ["postTask"], "a scheduled task");
  hookMethod(IDBDatabase.prototype, "transaction", () => (transaction) => {
    followEvents(transaction, ["complete", "abort"], "an IndexedDB transaction");
  });
  each(["readAsText", "readAsDataURL", "readAsArrayBuffer", "readAsBinaryString"], (name) => {
    hookMethod(FileReader.prototype, name, (reader) => () => followEvents(reader, ["loadend"], "reading a file"));
  });
}
