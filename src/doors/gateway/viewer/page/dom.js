// Building blocks. Stored text enters the page only as text nodes.

/** @typedef {Node | string | false | null | undefined} Child */

const TOAST_MS = 6000;
const MAX_MARKS = 1000;
let toastTimer = 0;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...Child} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

/**
 * An element of index.html.
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function part(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @param {string} label
 * @param {string} className
 * @param {() => unknown} action
 * @param {string} [key] Presses it while its entry has the focus.
 */
export function button(label, className, action, key) {
  const made = element("button", className, label);
  if (key) made.setAttribute("aria-keyshortcuts", key);
  // The second half of a double click would undo the first, or hit whatever has moved under it.
  made.addEventListener("click", ({ detail }) => detail < 2 && attempt(action));
  return made;
}

/**
 * A card that the keyboard can reach.
 * @param {...Child} children
 */
export function entry(...children) {
  return Object.assign(element("article", "", ...children), { tabIndex: 0 });
}

/** @param {...Child} children */
export function facts(...children) {
  return element("div", "facts", ...children.map((fact) => (fact && typeof fact === "string" ? element("span", "", fact) : fact)));
}

/**
 * Values under their names. One that is missing is left out with its name.
 * @param {...[string, Child]} pairs
 */
export function details(...pairs) {
  const given = pairs.filter(([, value]) => value);
  const rows = given.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]);
  return given.length > 0 && element("dl", "details", ...rows);
}

/**
 * @param {string} word
 * @param {string} [meaning]
 */
export function badge(word, meaning = "") {
  return Object.assign(element("span", `badge ${word}`, word.charAt(0).toUpperCase() + word.slice(1)), { title: meaning });
}

/**
 * @param {string} title
 * @param {Child} advice
 */
export function empty(title, advice) {
  return element("p", "empty", element("strong", "", title), advice);
}

/**
 * @param {string} time
 * @param {boolean} withDay
 */
export function clock(time, withDay) {
  const shown = new Date(time).toLocaleString([], { dateStyle: withDay ? "medium" : undefined, timeStyle: "short" });
  return Object.assign(element("time", "", shown), { dateTime: time });
}

/**
 * Highlights these words wherever the element's text has them, in any case.
 * @param {HTMLElement} within
 * @param {string[]} words
 */
export function marked(within, words) {
  if (words.length === 0) return within;
  const pattern = new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "i");
  const texts = document.createTreeWalker(within, NodeFilter.SHOW_TEXT);
  for (let marks = 0, text; marks < MAX_MARKS && (text = texts.nextNode()) instanceof Text; ) {
    const found = pattern.exec(text.data);
    if (!found) continue;
    const word = text.splitText(found.index);
    word.splitText(found[0].length);
    const mark = element("mark", "");
    word.replaceWith(mark);
    texts.currentNode = mark.appendChild(word);
    marks++;
  }
  return within;
}

/** @param {string} message */
export function toast(message) {
  const shown = part("toast", HTMLElement);
  shown.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => shown.replaceChildren(), TOAST_MS);
}

/** @param {unknown} error */
export function describe(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Runs an action, and tells the user if it fails.
 * @param {() => unknown} action
 */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(describe(error));
  }
}

/**
 * Shows a dialog, and says whether the user agreed.
 * @param {string} id
 * @returns {Promise<boolean>}
 */
export function agrees(id) {
  const dialog = part(id, HTMLDialogElement);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}
