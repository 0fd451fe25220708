// The views of memories: the timeline, a search, and the standing rules.

import { ask, graph } from "./api.js";
import { cardRows } from "./card.js";
import { button, details, element, facts } from "./dom.js";
import { aboutFile, fileLink } from "./links.js";
import { agentName, memoriesIn } from "./names.js";
import { byDay, emptyRow, headingRow } from "./rows.js";
import { goToMemories, state } from "./state.js";

/** @typedef {import("./api.js").Memory} Memory */
/** @typedef {import("./list.js").Row} Row */
/** @typedef {import("./list.js").Page & {unlisted?: number}} Page `unlisted` are hidden or replaced, if that is known. */

const PAGE_LENGTH = 50;
const SEARCH_LENGTH = 30;
/** About the score from which a prompt would be given a memory. */
const CLOSE_SCORE = 0.25;

/** @returns {Promise<Page>} */
export async function timeline() {
  const { project, session, file, kind, retired, oldestFirst } = state();
  const path = file && `./${file}`;
  const { memories, hasMore } = await listed({ session, file: path, kind, hidden: retired, oldest_first: oldestFirst });
  const cards = new Map((await cardRows(memories)).map((row, at) => [memories[at], row]));
  const rows = byDay(memories, (memory, before) =>
    [before && runOf(before) === runOf(memory) ? undefined : runRow(memory), cards.get(memory)].flatMap((row) => row ?? []));
  const isFiltered = Boolean(session || file || kind);
  if (rows.length === 0) rows.push(whyEmpty());
  if (path) {
    const links = await graph({ file: path }, project);
    rows.unshift({ key: "file", content: links, draw: () => aboutFile(links, file) });
  }
  return { rows, hasMore, unlisted: isFiltered || hasMore || retired ? 0 : memoriesIn(project) - memories.length };
}

/** @returns {Promise<Page>} */
export async function search() {
  const { project, query } = state();
  /** @type {{memories: Memory[]}} */
  const { memories } = await ask("recall", { query, limit: SEARCH_LENGTH }, project);
  const isNamed = memories.length === 1 && memories[0].id.startsWith(query.replace(/[[\]]/g, "").toLowerCase());
  const rows = await cardRows(memories, isNamed);
  const firstWeak = memories.findIndex(({ score = 0 }) => score < CLOSE_SCORE);
  if (firstWeak > 0) rows.splice(firstWeak, 0, headingRow("Less closely related"));
  rows.unshift(...(await filesNamed(query)));
  const advice = project === null ? "Try other words." : "Try other words, or search all projects.";
  return { rows: rows.length > 0 ? rows : [emptyRow("No match", advice)] };
}

/** @returns {Promise<Page>} */
export async function rules() {
  const { memories, hasMore } = await listed({ kind: "rule" });
  const advice = "Tell your agent something that lasts, such as “always use pnpm”, or run `tenter remember --rule`.";
  return { rows: memories.length > 0 ? await cardRows(memories) : [emptyRow("No standing rules yet", advice)], hasMore };
}

/**
 * As many pages as the user has asked for.
 * @param {object} filter
 */
async function listed(filter) {
  const { project, pages } = state();
  /** @type {Memory[]} */
  const memories = [];
  for (let after; ; ) {
    /** @type {{memories: Memory[], next?: string}} */
    const page = await ask("list", { limit: pages * PAGE_LENGTH - memories.length, after, ...filter }, project);
    memories.push(...page.memories);
    after = page.next;
    if (!after || memories.length >= pages * PAGE_LENGTH) return { memories, hasMore: Boolean(after) };
  }
}

function whyEmpty() {
  const { project, session, file, kind } = state();
  if (kind || file) return emptyRow("Nothing of this sort", "No memory passes these filters.");
  if (session) return emptyRow("Nothing of this session is remembered", "A prompt appears here once its turn has ended.");
  if (memoriesIn(project) > 0) return emptyRow("Nothing is in use", "All memories here are hidden or replaced.");
  const start = memoriesIn(null) === 0 ? "Run `tenter install` to connect your coding agents. " : "";
  return emptyRow("Nothing is remembered yet", `${start}Each prompt appears here with its answer. \`tenter import\` brings in past sessions.`);
}

/**
 * A row that leads to the history of the files with this name or path, if there are any.
 * @param {string} query
 * @returns {Promise<Row[]>}
 */
async function filesNamed(query) {
  if (/\s/.test(query)) return [];
  const { nodes } = await graph({ file: query }, state().project);
  const files = nodes.filter(({ kind, label }) => kind === "file" && `./${label}`.endsWith(query.replace(/^(\.\/)?/, "/")));
  const links = () => element("div", "files", ...files.map(fileLink));
  const draw = () => element("section", "about-file", details(["History of", links()]));
  return files.length > 0 ? [{ key: "files", content: files, draw }] : [];
}

/** @param {Memory} memory */
function runOf({ project, session, holder }) {
  return JSON.stringify([project, session, session && holder]);
}

/**
 * The heading of neighbouring memories of one session.
 * @param {Memory} memory
 * @returns {Row}
 */
function runRow(memory) {
  const { project, session, agent, branch } = memory;
  const draw = () => element("div", "run", facts(
    element("strong", "", agentName(agent) || (session ? "Session" : "Outside a session")),
    state().project === null && project,
    session && branch && element("span", "", "on ", element("code", "", branch)),
    session && !state().session && button("Show session", "link", () => goToMemories({ session })),
  ));
  return { key: runOf(memory), content: [agent, branch], draw };
}
