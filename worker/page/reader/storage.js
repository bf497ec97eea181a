// The storage tools' access to localStorage and sessionStorage.
import { Refusal } from "./resolve.js";

/**
 * @param {{area: "local" | "session", verb: "list" | "get" | "set" | "delete" | "clear", key: string, value: string}} request
 * @returns {string[][]} Pairs of key and value.
 */
export function useStorage({ area, verb, key, value }) {
  try {
    const storage = area === "local" ? localStorage : sessionStorage;
    if (verb === "set") storage.setItem(key, value);
    if (verb === "delete") storage.removeItem(key);
    if (verb === "clear") storage.clear();
    const keys = verb === "list" ? Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? "") : [];
    if (verb === "get" && storage.getItem(key) !== null) keys.push(key);
    return keys.map((each) => [each.toWellFormed(), (storage.getItem(each) ?? "").toWellFormed()]);
  } catch (error) {
    throw new Refusal("threw", null, String(error));
  }
}
