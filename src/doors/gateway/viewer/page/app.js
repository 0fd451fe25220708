// The frame of the page: it draws the controls from the state, and gives the list its source.

import { GLOBAL } from "./api.js";
import { KINDS } from "./card.js";
import { agrees, attempt, button, element, part } from "./dom.js";
import { injections } from "./injections.js";
import { onKey } from "./keys.js";
import { follow, move } from "./list.js";
import { rules, search, timeline } from "./memories.js";
import { counted, distinction, loadProjects, loadStart, memoriesIn, nameOf, placeOf, projectNumbered, projects } from "./names.js";
import { go, keep, state } from "./state.js";
import { verdicts } from "./verdicts.js";

const TYPING_PAUSE_MS = 160;
const FEW_PROJECTS = 12;
/** @type {Record<string, {about?: string, fetch: () => Promise<import("./memories.js").Page>}>} */
const VIEWS = {
  memories: { fetch: () => (state().query ? search() : timeline()) },
  injections: { about: "What tenter added to each recent prompt, and why.", fetch: injections },
  verdicts: { about: "The tool calls on this machine that the guard stopped, questioned or rewrote.", fetch: verdicts },
  rules: { about: "How you want things done here. Each of your sessions starts with your rules.", fetch: rules },
};

const query = part("query", HTMLInputElement);
const projectList = part("projects", HTMLElement);
const projectFilter = part("project-filter", HTMLInputElement);
const narrowing = part("narrowing", HTMLElement);
const oldest = part("oldest", HTMLInputElement);
const retired = part("retired", HTMLInputElement);
const viewButtons = part("views", HTMLElement).querySelectorAll("button");
const kindButtons = part("kinds", HTMLElement).querySelectorAll("button");

let drawnProjects = "";
let typingTimer = 0;

/** @param {number} [unlisted] How many of the project's memories are hidden or replaced. */
function drawControls(unlisted = 0) {
  const now = state();
  const chosen = projectNumbered(now.project);
  const count = [
    counted(memoriesIn(now.project), "memory", "memories"),
    unlisted > 0 && `${unlisted} of them hidden or replaced`,
    now.project === GLOBAL && "for the sessions of all projects",
  ];
  setText("title", chosen ? distinction(chosen) || nameOf(chosen) : "All projects");
  setText("subtitle", VIEWS[now.view].about ?? count.filter(Boolean).join(", "));
  setText("kind-meaning", KINDS[now.kind ?? ""] ?? "");
  setText("narrowing", now.file ? `${now.file.split("/").at(-1)} ×` : `Session ${now.session?.slice(0, 8)} ×`);
  narrowing.hidden = !now.session && !now.file;
  for (const view of viewButtons) view.ariaCurrent = String(view.value === now.view);
  for (const kind of kindButtons) kind.ariaPressed = String(kind.value === (now.kind ?? ""));
  drawProjects();
  part("tools", HTMLElement).hidden = now.view !== "memories" || memoriesIn(null) === 0;
  part("filters", HTMLElement).hidden = now.query !== "";
  oldest.checked = now.oldestFirst;
  retired.checked = now.retired;
}

/**
 * Text that is the same is left alone, so that it stays selected.
 * @param {string} id
 * @param {string} text
 */
function setText(id, text) {
  const shown = part(id, HTMLElement);
  if (shown.textContent !== text) shown.textContent = text;
}

function drawProjects() {
  /** @type {(project: ?number, name: string, place?: string, hint?: string) => HTMLElement} */
  const row = (project, name, place, hint) => {
    const made = button("", "", () => go({ project, session: null, file: null }));
    made.append(element("span", "name", name, hint && element("small", "", hint)), element("span", "count"));
    return Object.assign(made, { value: JSON.stringify(project), title: `${name}\n${place ?? ""}`.trim() });
  };
  const described = JSON.stringify(projects.map(({ number, project }) => [number, project]));
  if (described !== drawnProjects) {
    const rows = projects.map((one) => row(one.number, nameOf(one), placeOf(one), distinction(one)));
    projectList.replaceChildren(row(null, "All projects"), ...rows);
    drawnProjects = described;
  }
  projectFilter.hidden = projects.length <= FEW_PROJECTS;
  for (const shown of projectList.querySelectorAll("button")) {
    const project = JSON.parse(shown.value);
    const isNewlyChosen = project === state().project && shown.ariaCurrent !== "true";
    shown.ariaCurrent = String(project === state().project);
    shown.hidden = !shown.title.toLowerCase().includes(projectFilter.value.toLowerCase());
    shown.lastElementChild?.replaceChildren(memoriesIn(project).toLocaleString());
    if (isNewlyChosen) shown.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}

async function fetchPage() {
  const asked = JSON.stringify({ ...state(), place: null });
  // The guard's log needs no store. Another view meets the same fault again, and shows it.
  await loadProjects().catch(() => {});
  const page = await VIEWS[state().view].fetch();
  if (asked === JSON.stringify({ ...state(), place: null })) drawControls(page.unlisted);
  return page;
}

function searchForTyped() {
  clearTimeout(typingTimer);
  if (query.value.trim() !== state().query) go({ query: query.value.trim() }, !state().query);
}

function showState() {
  clearTimeout(typingTimer);
  if (query.value.trim() !== state().query) query.value = state().query;
  drawControls();
}

addEventListener("popstate", showState);
addEventListener("keydown", onKey);
query.addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = window.setTimeout(searchForTyped, TYPING_PAUSE_MS);
});
query.addEventListener("blur", searchForTyped);
projectFilter.addEventListener("input", drawProjects);
oldest.addEventListener("change", () => go({ oldestFirst: oldest.checked }));
retired.addEventListener("change", () => go({ retired: retired.checked }));
narrowing.addEventListener("click", () => go({ session: null, file: null }));
part("skip", HTMLElement).addEventListener("click", () => move(1));
part("show-keys", HTMLElement).addEventListener("click", () => agrees("keys"));
for (const view of viewButtons) view.addEventListener("click", () => go({ view: view.value }));
for (const kind of kindButtons) kind.addEventListener("click", () => go({ kind: kind.value || null }));

await attempt(async () => {
  const project = await loadStart();
  if (!history.state) keep({ project });
  await loadProjects();
});
showState();
follow(fetchPage);
