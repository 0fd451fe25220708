// The keyboard shortcuts.

import { agrees, part } from "./dom.js";
import { move, settled } from "./list.js";
import { go, state } from "./state.js";

const query = part("query", HTMLInputElement);

/** @type {Record<string, () => unknown>} */
const PAGE_KEYS = {
  1: () => go({ view: "memories" }),
  2: () => go({ view: "injections" }),
  3: () => go({ view: "verdicts" }),
  4: () => go({ view: "rules" }),
  "?": () => agrees("keys"),
  "/": () => {
    if (state().view !== "memories") go({ view: "memories" });
    query.focus();
    query.select();
  },
  Escape: () => {
    query.blur();
    if (state().query) go({ query: "" });
    else if (state().session || state().file) go({ session: null, file: null });
  },
};
const LIST_KEYS = new Set(["j", "k", "o", "s", "p", "r", "f"]);

let queue = Promise.resolve();

const isAsking = () => document.querySelector("dialog[open]") !== null;

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const { key, target } = event;
  if (!(target instanceof HTMLElement) || event.isComposing) return;
  if (event.ctrlKey || event.metaKey || event.altKey) {
    if (key === "Enter" && target.id === "replacement") part("save", HTMLElement).click();
    return;
  }
  const action = isAsking() ? undefined : actionFor(key, target);
  if (action) {
    event.preventDefault();
    action();
  }
}

/**
 * @param {string} key
 * @param {HTMLElement} target
 */
function actionFor(key, target) {
  if (target === query && (key === "Enter" || key === "ArrowDown")) return leaveForResults;
  if (target.matches("input[type=search]")) return target === query && key === "Escape" ? PAGE_KEYS.Escape : undefined;
  if (key === "Enter" && target.matches("article")) return () => pressInList("o");
  return LIST_KEYS.has(key) ? () => pressInList(key) : PAGE_KEYS[key];
}

/** Leaving the box starts the search. */
function leaveForResults() {
  query.blur();
  pressInList("j");
}

/**
 * A key is meant for the list that the user has asked for, so it waits until that is there.
 * @param {string} key
 */
function pressInList(key) {
  queue = queue.then(settled).then(() => {
    if (isAsking()) return;
    if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
    const own = document.activeElement?.closest("article")?.querySelector(`[aria-keyshortcuts="${key}"]`);
    if (own instanceof HTMLElement) own.click();
  });
}
