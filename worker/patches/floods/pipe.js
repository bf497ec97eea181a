// Reading the browser's pipe so that a huge event is cut as it arrives, and is never whole in memory.
const { member } = require("../patch.js");

const KEPT_OF_STRING = 32 * 1024;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const LETTER_U = 0x75;

// Shortens the strings of one JSON text, which it is given in pieces.
class Cutter {
  pieces = [];
  #inString = false;
  #length = 0;
  #isSkipping = false;
  #afterBackslash = false;
  #digitsLeft = 0;

  add(piece) {
    let keptFrom = 0;
    for (let index = 0; index < piece.length; index++) {
      const byte = piece[index];
      if (this.#afterBackslash) {
        this.#afterBackslash = false;
        if (byte === LETTER_U) this.#digitsLeft = 4;
      } else if (this.#digitsLeft) {
        this.#digitsLeft--;
      } else if (byte === QUOTE) {
        if (this.#isSkipping) keptFrom = index;
        this.#inString = !this.#inString;
        this.#isSkipping = false;
        this.#length = 0;
      } else if (this.#inString) {
        if (!this.#isSkipping && ++this.#length > KEPT_OF_STRING) {
          this.pieces.push(Buffer.from(piece.subarray(keptFrom, index)));
          this.#isSkipping = true;
        }
        this.#afterBackslash = byte === BACKSLASH;
      }
    }
    if (!this.#isSkipping) this.pieces.push(piece.subarray(keptFrom));
  }
}

// `limitOf` gives the size above which an event of some method is cut. Each message gets its `size` and `isCut`.
function cutHugeEvents(transport, limitOf) {
  member(transport, "_dispatch", "function");
  let pieces = member(transport, "_pendingBuffers", "object").filter((piece) => piece.length);
  let size = pieces.reduce((sum, piece) => sum + piece.length, 0);
  let limit = null;
  let cutter = null;

  function add(piece) {
    size += piece.length;
    if (cutter) return cutter.add(piece);
    pieces.push(piece);
    if (size <= KEPT_OF_STRING) return;
    limit ??= limitOf(/^\{"method":"([\w.]+)"/.exec(Buffer.concat(pieces, 100).toString())?.[1]);
    if (size <= limit) return;
    cutter = new Cutter();
    for (const each of pieces.splice(0)) cutter.add(each);
  }

  function finish() {
    const all = cutter?.pieces ?? pieces;
    const text = (all.length === 1 ? all[0] : Buffer.concat(all)).toString();
    const facts = { size, isCut: cutter !== null };
    pieces = [];
    size = 0;
    limit = null;
    cutter = null;
    // A turn of its own, as Playwright gives it: its handlers go on in microtasks, and count on their order.
    setImmediate(() => transport.onmessage?.(Object.assign(JSON.parse(text), facts)));
  }

  transport._dispatch = (buffer) => {
    let start = 0;
    for (let end = buffer.indexOf(0); end !== -1; end = buffer.indexOf(0, start)) {
      add(buffer.subarray(start, end));
      finish();
      start = end + 1;
    }
    if (start < buffer.length) add(buffer.subarray(start));
  };
}

module.exports = { cutHugeEvents };
