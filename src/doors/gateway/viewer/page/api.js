// Requests to `tenter ui`, and the shapes of their results.

/**
 * @typedef {object} Memory
 * @property {string} id
 * @property {string} kind
 * @property {string} text
 * @property {string} time
 * @property {string} project
 * @property {number} [answer_at] In bytes of UTF-8.
 * @property {string} [session]
 * @property {string} [agent]
 * @property {string} [branch]
 * @property {string} [source]
 * @property {string} [author] `person` or `agent`.
 * @property {string} [holder] The name on the token that it was written with.
 * @property {string[]} [files]
 * @property {string[]} [changed]
 * @property {boolean} [only_read]
 * @property {string[]} [commands]
 * @property {boolean} [pinned]
 * @property {boolean} [hidden]
 * @property {string} [replaced_by]
 * @property {number} [score] Only in a search's results, like `passage`.
 * @property {string} [passage]
 */
/** @typedef {{number: number, memories: number, project: {name: string, root: string, remote?: string}}} Project */
/** @typedef {{id: string, score: number, passage: string, explanation: {reason: string, signals: unknown[]}}} Given */
/** @typedef {{time: string, project: ?string, agent: string, session: string}} Occasion */
/** @typedef {Occasion & {trigger?: string, prompt: string, memories: Given[], reason?: string, forgotten?: number}} Injection */
/**
 * @typedef {object} Ruling
 * @property {?string} id What `tenter allow` takes.
 * @property {?number} project_number
 * @property {string} verdict
 * @property {string} subject
 * @property {?string} matched
 * @property {?string} rule
 * @property {string} reason
 * @property {?string} loss
 * @property {?string} instead
 */
/** @typedef {Occasion & Ruling} Verdict */
/** @typedef {{id: string, kind: string, label: string, project: string, project_number: number}} GraphNode */
/** @typedef {{nodes: GraphNode[], links: {from: string, kind: string, to: string, count?: number}[]}} Graph */

/** The project number of the global notes. */
export const GLOBAL = 0;

// A header, not a cookie: browsers send cookies to every port of this host.
const headers = { authorization: `Bearer ${new URLSearchParams(location.search).get("key")}` };

/**
 * Sends a memory request about one project, or about all.
 * @param {string} op
 * @param {object} params
 * @param {?number} [project]
 */
export function ask(op, params, project = null) {
  const scope = { project: project === null ? null : { numbered: project }, reach: "everything", author: "person" };
  return call("request", { method: "POST", body: JSON.stringify({ op, params, scope }) });
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function call(path, options) {
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The viewer has ended. Run `tenter ui` again.");
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

/**
 * @param {{memory?: string, file?: string, limit?: number}} around
 * @param {?number} project
 * @returns {Promise<Graph>}
 */
export function graph(around, project) {
  return ask("graph", around, project);
}

/**
 * The number of a memory's project. A memory tells only the name, which projects may share.
 * @param {Memory} memory
 * @param {?number} shown The project that the page shows.
 */
export async function projectOf({ id }, shown) {
  const { nodes } = await graph({ memory: id, limit: 1 }, shown);
  return nodes[0].project_number;
}
