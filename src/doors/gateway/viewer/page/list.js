// The list. Whatever changes, all of it is fetched again, and only the rows that differ are drawn anew.

import { describe, empty, part } from "./dom.js";
import { keep, state } from "./state.js";

/**
 * @typedef {object} Row
 * @property {string} key Names it from one load to the next.
 * @property {unknown} [content] It is drawn anew when the JSON of this changes.
 * @property {() => HTMLElement} draw
 */
/** @typedef {{rows: Row[], hasMore?: boolean}} Page */

const POLL_MS = 2000;
/** A slow list is asked for less often: the pause is at least this many times the time that it took. */
const POLL_RATIO = 10;
const SCROLL_PAUSE_MS = 300;

const list = part("list", HTMLElement);
const more = part("more", HTMLButtonElement);
const problem = part("problem", HTMLElement);

/** @type {() => Promise<Page>} */
let fetchPage;
/** @type {Map<string, {json: string, shown: HTMLElement}>} */
let drawn = new Map();
/** @type {Set<Promise<unknown>>} */
const pending = new Set();
let latestLoad = 0;
/** Whether the rows on the page are still those of another state. */
let isLeftOver = true;
let scrollTimer = 0;

/**
 * Keeps the list showing what `source` gives for the state.
 * @param {() => Promise<Page>} source
 */
export function follow(source) {
  fetchPage = source;
  history.scrollRestoration = "manual";
  addEventListener("popstate", showState);
  addEventListener("leaving", notePlace);
  addEventListener("scroll", () => {
    clearTimeout(scrollTimer);
    scrollTimer = window.setTimeout(notePlace, SCROLL_PAUSE_MS);
  });
  more.addEventListener("click", showMore);
  showState();
  void poll();
}

/** Returns when no load or change is under way. */
export async function settled() {
  while (pending.size > 0) await Promise.allSettled(pending);
}

/**
 * Makes a change, and shows the list as it then is, even if the change fails.
 * @param {() => unknown} work May return the key of a row to focus.
 */
export function change(work) {
  return whileBusy(async () => {
    let key;
    try {
      key = await work();
    } finally {
      await load();
    }
    if (typeof key === "string") drawn.get(key)?.shown.focus();
  });
}

/** @param {string} key */
export function isToggled(key) {
  return state().toggled.includes(key);
}

/**
 * Opens or closes a row.
 * @param {string} key
 */
export function toggle(key) {
  const { toggled } = state();
  return change(() => keep({ toggled: isToggled(key) ? toggled.filter((other) => other !== key) : [...toggled, key] }));
}

/**
 * Moves the focus by one entry. Past the last, it asks for more.
 * @param {number} step
 */
export function move(step) {
  const next = entries()[focusedAt() < 0 ? 0 : focusedAt() + step];
  if (next) next.focus();
  else if (step > 0 && !more.hidden) void showMore();
}

const entries = () => [...list.querySelectorAll("article")];
const focusedAt = () => entries().findIndex((entry) => entry.contains(document.activeElement));

function showState() {
  isLeftOver = true;
  more.hidden = true;
  void whileBusy(load);
}

async function showMore() {
  const shown = entries().length;
  await change(() => keep({ pages: state().pages + 1 }));
  entries()[shown]?.focus();
}

/** @param {() => Promise<void>} work */
async function whileBusy(work) {
  const running = work();
  pending.add(running);
  list.ariaBusy = "true";
  try {
    await running;
  } finally {
    pending.delete(running);
    list.ariaBusy = String(pending.size > 0);
  }
}

async function poll() {
  for (let pause = POLL_MS; ; ) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    const start = performance.now();
    if (!document.hidden && pending.size === 0 && !document.querySelector("dialog[open]")) await load();
    pause = Math.max(POLL_MS, POLL_RATIO * (performance.now() - start));
  }
}

async function load() {
  const thisLoad = ++latestLoad;
  const page = await fetchPage().catch(describe);
  if (thisLoad !== latestLoad) return;
  problem.textContent = typeof page === "string" && !isLeftOver ? `This may be out of date. ${page}` : "";
  if (typeof page !== "string") show(page);
  else if (isLeftOver) show({ rows: [{ key: "problem", content: page, draw: () => empty("This can't be shown", page) }] });
}

/** @param {Page} page */
function show({ rows, hasMore }) {
  const at = focusedAt();
  const focus = entries()[at]?.dataset.key;
  if (isLeftOver) drawn.clear();
  draw(rows);
  more.hidden = !hasMore;
  if (isLeftOver) {
    const { place } = state();
    const anchor = drawn.get(place?.anchor ?? "")?.shown;
    scrollTo(0, place && anchor ? scrollY + anchor.getBoundingClientRect().top - place.offset : 0);
    const first = at >= 0 && !anchor ? entries()[0] : undefined;
    (drawn.get(place?.focus ?? "")?.shown ?? first)?.focus({ preventScroll: true });
  } else if (at >= 0 && focusedAt() < 0) {
    (drawn.get(focus ?? "")?.shown ?? entries()[at] ?? entries().at(-1))?.focus({ preventScroll: true });
  }
  isLeftOver = false;
}

/**
 * Rows that stay are not touched, so they keep the focus, a selection and their place on the screen.
 * @param {Row[]} rows
 */
function draw(rows) {
  const before = drawn;
  drawn = new Map();
  for (const row of rows) {
    let key = row.key;
    while (drawn.has(key)) key += "+";
    const json = JSON.stringify(row.content ?? null);
    const old = before.get(key);
    const shown = old?.json === json ? old.shown : row.draw();
    shown.dataset.key = key;
    drawn.set(key, { json, shown });
  }
  const wanted = new Set(/** @type {Element[]} */ ([...drawn.values()].map(({ shown }) => shown)));
  for (const old of [...list.children]) if (!wanted.has(old)) old.remove();
  let next = list.firstElementChild;
  for (const shown of wanted) {
    if (shown === next) next = shown.nextElementSibling;
    else list.insertBefore(shown, next);
  }
}

function notePlace() {
  if (isLeftOver) return;
  const anchor = scrollY > 0 ? entries().find((entry) => entry.getBoundingClientRect().bottom > 0) : undefined;
  const offset = anchor?.getBoundingClientRect().top ?? 0;
  keep({ place: { anchor: anchor?.dataset.key, offset, focus: entries()[focusedAt()]?.dataset.key } });
}
