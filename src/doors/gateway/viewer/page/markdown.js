// The Markdown that agents write, as DOM nodes. HTML in it stays text, an image becomes a link, and a link leads
// only to the web. Every pattern is bounded, since a memory may hold a megabyte.

import { element } from "./dom.js";

/** @typedef {[block: HTMLElement, end: number] | undefined} Read A block, and the line after it. */

const MAX_DEPTH = 8;
const MAX_COLUMNS = 40;
const FENCE = /^( *)(`{3,}(?=[^`]*$)|~{3,})/;
const HEADING = /^ {0,3}#{1,6} +/;
const RULE = /^ {0,3}([-*_])(?: ?\1){2,200}$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^ {0,3}(?:[-*+]|(\d{1,9})[.)]) {1,4}(?=\S)/;
const TABLE_RULE = /^(?=[^|]*\|)(?=[^-]*-)[ |:-]+$/;
const INLINE = new RegExp(
  [
    /(?<!`)(?<ticks>`{1,3})(?!`)(?<code>[^\n]{1,500}?)(?<!`)\k<ticks>(?!`)/,
    /!?\[(?<label>[^[\]\n]{1,200})\]\((?<target>(?:[^\s()]|\([^\s()]{0,100}\)){1,500})\)/,
    /\*\*(?<strong>[^\s*/](?:(?!\*\*)[^\n]){0,300})(?<![\s/])\*\*/,
    /~~(?<del>[^\s~][^~\n]{0,300})~~/,
    // A mark inside a name or a path, as in `a_b_c` or `src/*.rs`, is no emphasis.
    /(?<![^\s(])(?<mark>[*_])(?<em>[^\s*_][^*_\n]{0,300})(?<!\s)\k<mark>(?![^\s.,;:!?)])/,
  ].map(({ source }) => source).join("|"),
  "g",
);

/** @param {string} text */
export function markdown(text) {
  return blocks(text.split(/\r?\n/), 0);
}

/**
 * Code, links and emphasis within a line.
 * @param {string} text
 * @param {number} [depth]
 */
export function inline(text, depth = 0) {
  const nodes = new DocumentFragment();
  let done = 0;
  for (const { 0: whole, index, groups = {} } of depth < MAX_DEPTH ? text.matchAll(INLINE) : []) {
    nodes.append(text.slice(done, index), span(groups, depth + 1));
    done = index + whole.length;
  }
  nodes.append(text.slice(done));
  return nodes;
}

/**
 * @param {Record<string, string>} groups
 * @param {number} depth
 * @returns {HTMLElement}
 */
function span({ code, label, target, strong, del, em }, depth) {
  if (code) return element("code", "", code);
  if (strong) return element("strong", "", inline(strong, depth));
  if (del) return element("del", "", inline(del, depth));
  if (em) return element("em", "", inline(em, depth));
  const words = inline(label, depth);
  if (!/^https?:\/\//i.test(target)) return Object.assign(element("span", "", words), { title: target });
  return Object.assign(element("a", "", words), { href: target, title: target, target: "_blank", rel: "noreferrer" });
}

/**
 * @param {string[]} lines
 * @param {number} depth How many lists and quotations these lines are in.
 * @returns {DocumentFragment}
 */
function blocks(lines, depth) {
  const nodes = new DocumentFragment();
  const readers = depth < MAX_DEPTH ? [fenced, heading, rule, quotation, list, table] : [];
  /** @type {string[]} */
  let paragraph = [];
  const endParagraph = () => {
    if (paragraph.length > 0) nodes.append(element("p", "", inline(paragraph.join("\n"))));
    paragraph = [];
  };
  for (let at = 0; at < lines.length; ) {
    /** @type {Read} */
    let read;
    for (const reader of readers) read ??= reader(lines, at, depth);
    if (read || lines[at].trim() === "") endParagraph();
    else paragraph.push(lines[at]);
    if (read) nodes.append(read[0]);
    at = read ? read[1] : at + 1;
  }
  endParagraph();
  return nodes;
}

/**
 * The first line from `at` on that fails the test.
 * @param {string[]} lines
 * @param {number} at
 * @param {(line: string) => boolean} belongs
 */
function endOf(lines, at, belongs) {
  while (at < lines.length && belongs(lines[at])) at++;
  return at;
}

const indentOf = (/** @type {string} */ line) => line.length - line.trimStart().length;
const dedent = (/** @type {string} */ line, /** @type {number} */ width) => line.slice(Math.min(width, indentOf(line)));

/** @typedef {(lines: string[], at: number, depth: number) => Read} Reader */

/** @type {Reader} */
function fenced(lines, at) {
  const [, indent, fence] = FENCE.exec(lines[at]) ?? [];
  if (!fence) return;
  const closes = (/** @type {string} */ line) => line.startsWith(fence) && line.replaceAll(fence[0], "") === "";
  const end = endOf(lines, at + 1, (line) => !closes(line.trim()));
  const code = lines.slice(at + 1, end).map((line) => dedent(line, indent.length));
  return [element("pre", "", element("code", "", code.join("\n"))), end + 1];
}

/** @type {Reader} */
function heading(lines, at) {
  if (HEADING.test(lines[at])) return [element("h4", "", inline(lines[at].replace(HEADING, ""))), at + 1];
}

/** @type {Reader} */
function rule(lines, at) {
  if (RULE.test(lines[at])) return [element("hr", ""), at + 1];
}

/** @type {Reader} */
function quotation(lines, at, depth) {
  const end = endOf(lines, at, (line) => QUOTE.test(line));
  const quoted = lines.slice(at, end).map((line) => line.replace(QUOTE, ""));
  if (end > at) return [element("blockquote", "", blocks(quoted, depth + 1)), end];
}

/** @type {Reader} */
function list(lines, at, depth) {
  const first = ITEM.exec(lines[at]);
  if (!first) return;
  const made = first[1] ? Object.assign(element("ol", ""), { start: Number(first[1]) }) : element("ul", "");
  for (let item; (item = ITEM.exec(lines[at] ?? "")) && Boolean(item[1]) === Boolean(first[1]); ) {
    const [indent, width] = [indentOf(lines[at]), item[0].length];
    const end = endOf(lines, at + 1, (line) => line.trim() === "" || indentOf(line) > indent);
    const rest = lines.slice(at + 1, end).map((line) => dedent(line, width));
    made.append(element("li", "", blocks([lines[at].slice(width), ...rest], depth + 1)));
    at = end;
  }
  return [made, at];
}

/** @type {Reader} */
function table(lines, at) {
  if (!lines[at].includes("|") || !TABLE_RULE.test(lines[at + 1] ?? "")) return;
  const end = endOf(lines, at + 2, (line) => line.includes("|"));
  /** @type {(tag: "th" | "td", line: string) => HTMLElement} */
  const row = (tag, line) => {
    const cells = line.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/);
    const kept = [...cells.splice(0, MAX_COLUMNS), ...(cells.length > 0 ? [cells.join("|")] : [])];
    return element("tr", "", ...kept.map((cell) => element(tag, "", inline(cell.trim().replaceAll("\\|", "|")))));
  };
  const made = element("table", "", row("th", lines[at]));
  for (const line of lines.slice(at + 2, end)) made.append(row("td", line));
  return [made, end];
}
