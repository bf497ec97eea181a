// What a part of a reading has depended on that may change with no change to that part's DOM or styles: geometry, a
// field's value, another part of the page. Such a part is in doubt, and is read anew each time, unless it is `checked`.

/**
 * @typedef {object} Check
 * @property {() => unknown} ask
 * @property {unknown} answer
 * @property {Element | null} subject If it depends on this element's siblings alone, what lies around both needs no check.
 */

let doubts = 0;
/** @type {Check[] | null} Null unless a walk is keeping what it reads. */
let checks = null;

export const doubt = () => void doubts++;
export const doubtCount = () => doubts;

/** @param {Check[] | null} list */
export function gatherChecksIn(list) {
  checks = list;
}

/** @type {<Answer>(ask: () => Answer, subject?: Element | null) => Answer} It is asked again before that part is reused. */
export const checked = (ask, subject = null) => {
  const list = checks;
  const before = doubts;
  checks = null;
  const answer = ask();
  checks = list;
  doubts = before;
  list?.push({ ask, answer, subject });
  return answer;
};

/** @param {Check[]} some */
export function stillHold(some) {
  const list = checks;
  const before = doubts;
  checks = null;
  const hold = some.every(({ ask, answer }) => ask() === answer);
  checks = list;
  doubts = before;
  return hold;
}

/** @type {<Key, Value>(lookUp: (key: Key) => Value) => (key: Key) => Value} For what `staleness.js` follows by itself. */
export const undoubted = (lookUp) => (key) => {
  const before = doubts;
  const value = lookUp(key);
  doubts = before;
  return value;
};
