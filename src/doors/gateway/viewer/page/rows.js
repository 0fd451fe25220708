// Rows that several views have.

import { element, empty } from "./dom.js";
import { inline } from "./markdown.js";

/** @typedef {import("./list.js").Row} Row */

/**
 * @param {string} title
 * @returns {Row}
 */
export function headingRow(title) {
  return { key: title, draw: () => element("h2", "day", title) };
}

/**
 * @param {string} title
 * @param {string} advice In Markdown.
 * @returns {Row}
 */
export function emptyRow(title, advice) {
  return { key: "empty", content: [title, advice], draw: () => empty(title, inline(advice)) };
}

/**
 * The rows of the items, with a heading wherever a day starts.
 * @template {{time: string}} Item
 * @param {Item[]} items
 * @param {(item: Item, before?: Item) => Row[]} rowsOf Also gets the item above, if that is of the same day.
 */
export function byDay(items, rowsOf) {
  const format = new Intl.DateTimeFormat([], { dateStyle: "full" });
  const days = items.map(({ time }) => format.format(new Date(time)));
  return items.flatMap((item, at) =>
    days[at] === days[at - 1] ? rowsOf(item, items[at - 1]) : [headingRow(days[at]), ...rowsOf(item)]);
}
