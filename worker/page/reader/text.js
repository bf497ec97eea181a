// Plain functions of text.

/** @type {(text: string) => Set<string>} */
export const words = (text) => new Set(text.split(" "));

/** @type {(text: string) => boolean} Most text is: it has nothing to collapse, trim or take out. */
export const isTidy = (text) => !/[^!-~ \u00ae-\u167f]|^ | $| {2}/.test(text);

/** @type {(text: string) => string} */
export const squeeze = (text) => (isTidy(text) ? text : text.replace(/[\u200b\u00ad]/g, "").replace(/\s+/g, " ").trim());

/** @type {(text: string) => boolean} */
export const hasWords = (text) => /\p{L}/u.test(text);

/** @type {(text: string, length: number) => string} */
export const clip = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

/** @type {(text: string, length: number) => string} */
export const quote = (text, length) => JSON.stringify(clip(text, length).toWellFormed());

/** How formatting that changes the meaning of text is written. `outline.py` knows these too. */
export const MARKS = {
  struck: ["~~", "~~"],
  inserted: ["++", "++"],
  super: ["^(", ")"],
  sub: ["_(", ")"],
};

/** @type {(text: string) => string} */
export const withoutMarks = (text) => text.replace(/~~|\+\+|[\^_]\(([^()]*)\)/g, "$1");

/** @type {(text: string) => string} What is left to compare when spacing and marks do not matter. */
export const essence = (text) => withoutMarks(text).replace(/\s+/g, "");
