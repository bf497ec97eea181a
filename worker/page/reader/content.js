// What `content.py` asks for: the page's data.
import { dom } from "./dom.js";
import { elementWithId } from "./identity.js";
import { marks } from "./marks.js";
import { idsWithin } from "./outline.js";
import { pdfBytes } from "./pdf.js";
import { partsNamed } from "./phrases.js";
import { resolve } from "./resolve.js";
import { inView, scroll, scrollPlace } from "./scrolling.js";
import { markdown, partlyRendered, stopReading, table } from "./tables.js";

export const contentMethods = {
  markdown,
  table,
  partlyRendered,
  stopReading,
  scroll,
  scrollPlace,
  inView,
  marks,
  partsNamed,
  pdfBytes,

  /** @param {number} id */
  idsWithin: (id) => idsWithin(resolve(id)),

  /** @param {number[]} ids */
  boxes: (ids) =>
    ids.map((id) => {
      const element = elementWithId(id);
      const box = element && dom.getBoundingClientRect(element);
      return box ? [box.x, box.y, box.width, box.height].map(Math.round) : [];
    }),
};
