// What `content.py` asks for: the page's data.
import { dom } from "./dom.js";
import { elementWithId } from "./identity.js";
import { toMarkdown } from "./markdown.js";
import { currentLines, idsWithin } from "./outline.js";
import { resolve } from "./resolve.js";
import { visibleRoots } from "./sight.js";

export const contentMethods = {
  /** @param {number} id */
  idsWithin: (id) => idsWithin(resolve(id)),

  /** @param {number} id */
  markdown(id) {
    currentLines(); // Which gives the frames their ids.
    return toMarkdown(id ? [resolve(id)] : visibleRoots());
  },

  /** @param {number[]} ids */
  boxes: (ids) =>
    ids.map((id) => {
      const element = elementWithId(id);
      const box = element && dom.getBoundingClientRect(element);
      return box ? [box.x, box.y, box.width, box.height].map(Math.round) : [];
    }),
};
