// What projects, agents and authors are called on the page.

import { GLOBAL, ask, call } from "./api.js";

/** @typedef {import("./api.js").Project} Project */

/** @type {Record<string, string>} */
let agentTitles = {};
/** @type {Project[]} */
export let projects = [];

/**
 * Returns the number of the project that `tenter ui` was started in.
 * @returns {Promise<?number>}
 */
export async function loadStart() {
  const { project, agents } = await call("here");
  agentTitles = agents;
  return project;
}

export async function loadProjects() {
  /** @type {Project[]} */
  const all = await ask("projects", {});
  const rank = (/** @type {Project} */ { number }) => Number(number !== GLOBAL);
  projects = all.sort((one, other) => rank(one) - rank(other) || nameOf(one).localeCompare(nameOf(other)));
}

/** @param {?number} number */
export function projectNumbered(number) {
  return projects.find((project) => project.number === number);
}

/**
 * How many memories a project has, or all of them.
 * @param {?number} number
 */
export function memoriesIn(number) {
  return projectNumbered(number)?.memories ?? projects.reduce((sum, { memories }) => sum + memories, 0);
}

/** @param {Project} project */
export function nameOf({ number, project }) {
  return number === GLOBAL ? "Global notes" : project.name;
}

/** @param {Project} project */
export function placeOf({ project }) {
  return project.remote ?? project.root;
}

/**
 * Its remote or the end of its folder, if another project has the same name.
 * @param {Project} one
 */
export function distinction(one) {
  const namesakes = projects.filter((other) => other !== one && nameOf(other) === nameOf(one));
  const parts = placeOf(one).split("/");
  const endings = parts.map((_, count) => parts.slice(-count - 1).join("/"));
  const isOwn = (/** @type {string} */ ending) => namesakes.every((other) => !`/${placeOf(other)}`.endsWith(`/${ending}`));
  return namesakes.length === 0 ? "" : (endings.find(isOwn) ?? `number ${one.number}`);
}

/** @param {string} [agent] */
export function agentName(agent = "") {
  return agentTitles[agent] ?? agent;
}

/**
 * Who wrote a memory. Empty for one that was recorded in the user's own session.
 * @param {import("./api.js").Memory} memory
 */
export function authorOf({ kind, author, holder }) {
  if (author === "agent") return holder ? `by an agent of ${holder}` : "by an agent";
  if (holder) return `by ${holder}`;
  return kind === "note" || kind === "rule" ? "by you" : "";
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
export function counted(count, one, many) {
  return `${count.toLocaleString()} ${count === 1 ? one : many}`;
}
