// What the graph tells of a memory or a file.

import { button, details, element } from "./dom.js";
import { counted } from "./names.js";
import { goToMemories } from "./state.js";

/** @typedef {import("./api.js").Graph} Graph */
/** @typedef {import("./api.js").GraphNode} GraphNode */

/**
 * The details of an open card that lead to other memories.
 * @param {Graph} graph
 * @param {string} id
 * @returns {[string, import("./dom.js").Child][]}
 */
export function linksOfMemory(graph, id) {
  /** @type {(kind: string, end: "from" | "to") => import("./dom.js").Child} */
  const linked = (kind, end) => {
    const ids = graph.links.filter((link) => link.kind === kind && link[end === "to" ? "from" : "to"] === id).map((link) => link[end]);
    return memoryLinks(graph.nodes.filter((node) => ids.includes(node.id)));
  };
  return [
    ["Replaced by", linked("replaced_by", "to")],
    ["Replaces", linked("replaced_by", "from")],
    ["Lessons", linked("learnt_in", "from")],
    ["Learnt in", linked("learnt_in", "to")],
    ["Rules", linked("stated", "to")],
    ["Said in", linked("stated", "from")],
  ];
}

/**
 * What stands above a file's history.
 * @param {Graph} graph
 * @param {string} path
 */
export function aboutFile({ nodes, links }, path) {
  const partners = links.filter(({ kind }) => kind === "changes_with").flatMap(({ to, count = 0 }) => {
    const file = nodes.find(({ id }) => id === to);
    return file ? [element("span", "partner", fileLink(file), element("small", "", counted(count, "time", "times")))] : [];
  });
  return element(
    "section",
    "about-file",
    element("h2", "", "History of ", element("code", "", path)),
    element("p", "", "These are the turns in which an agent changed it."),
    details(
      ["Changed with", partners.length > 0 && element("div", "files", ...partners)],
      ["Lessons", memoryLinks(nodes.filter(({ kind }) => kind === "lesson"))],
    ),
  );
}

/** @param {GraphNode} file */
export function fileLink({ label, project_number: project }) {
  return fileButton(label, async () => project);
}

/**
 * @param {string} file
 * @param {() => Promise<number>} findProject
 */
export function fileButton(file, findProject) {
  const made = button(file, "link file", async () => goToMemories({ file, project: await findProject() }));
  return Object.assign(made, { title: "Show this file's history" });
}

/** @param {GraphNode[]} nodes */
function memoryLinks(nodes) {
  const links = nodes.map(({ id, label }) => button(label, "link", () => goToMemories({ query: id })));
  return links.length > 0 && element("div", "memories", ...links);
}
