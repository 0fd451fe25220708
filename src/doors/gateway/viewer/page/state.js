// What the page shows. It lives in the tab's history, so Back and Reload work and no search enters a URL.

/**
 * @typedef {object} Place Where the user was in a list, by the keys of its rows.
 * @property {string} [anchor] The first row in sight, unless the page is at its top.
 * @property {number} offset From the top of the window to that row.
 * @property {string} [focus]
 */
/**
 * @typedef {object} State
 * @property {string} view
 * @property {?number} project Null for all.
 * @property {string} query
 * @property {?string} session
 * @property {?string} file A path from the project's top.
 * @property {?string} kind
 * @property {boolean} oldestFirst
 * @property {boolean} retired Whether hidden and replaced memories are listed.
 * @property {number} pages How many the user has asked for.
 * @property {string[]} toggled The rows that the user has opened or closed.
 * @property {?Place} place
 */

/** What belongs to one list, and does not carry over to the next. */
const UNREAD = { pages: 1, toggled: [], place: null };
export const UNFILTERED = { query: "", session: null, file: null, kind: null };
/** @type {State} */
const START = { view: "memories", project: null, oldestFirst: false, retired: false, ...UNFILTERED, ...UNREAD };

/** @returns {State} */
export function state() {
  return { ...START, ...history.state };
}

/**
 * Notes something about the list that is shown.
 * @param {Partial<State>} change
 */
export function keep(change) {
  history.replaceState({ ...state(), ...change }, "");
}

/**
 * Shows something else.
 * @param {Partial<State>} change
 * @param {boolean} [isStep] Whether Back returns to what is shown now.
 */
export function go(change, isStep = true) {
  if (isStep) dispatchEvent(new Event("leaving"));
  history[isStep ? "pushState" : "replaceState"]({ ...state(), ...UNREAD, ...change }, "");
  dispatchEvent(new Event("popstate"));
}

/**
 * Shows the memories that pass this one filter.
 * @param {Partial<State>} filter
 */
export function goToMemories(filter) {
  go({ view: "memories", ...UNFILTERED, ...filter });
}
