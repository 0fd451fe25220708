// One memory.

import { forget, pin, replace, restore } from "./actions.js";
import { graph, projectOf } from "./api.js";
import { badge, button, clock, details, element, entry, facts, marked } from "./dom.js";
import { fileButton, linksOfMemory } from "./links.js";
import { isToggled, toggle } from "./list.js";
import { markdown } from "./markdown.js";
import { agentName, authorOf } from "./names.js";
import { goToMemories, state } from "./state.js";

/** @typedef {import("./api.js").Memory} Memory */

const BRIEF_CHARACTERS = 420;
const BRIEF_LINES = 8;
const BRIEF_FILES = 3;
/** @type {Record<string, string>} */
export const KINDS = {
  turn: "A prompt and its answer, recorded from a session.",
  note: "Saved on purpose, by you or by an agent.",
  rule: "How you want things done. Each of your sessions is told.",
  lesson: "A command that failed, and what made it work.",
  imported: "A line of an imported file.",
};

/**
 * @param {Memory[]} memories
 * @param {boolean} [startOpen]
 * @returns {Promise<import("./list.js").Row[]>}
 */
export function cardRows(memories, startOpen = false) {
  return Promise.all(memories.map(async (memory) => {
    const isOpen = isToggled(memory.id) !== startOpen;
    const links = isOpen ? await graph({ memory: memory.id, limit: 1 }, state().project) : undefined;
    // A score drifts as memories are added, and is not shown.
    return { key: memory.id, content: [{ ...memory, score: 0 }, links], draw: () => card(memory, links) };
  }));
}

/**
 * @param {Memory} memory
 * @param {import("./api.js").Graph} [links] With these, the card is open and shows everything.
 */
function card(memory, links) {
  const { id, kind, session, files = [], commands = [] } = memory;
  const [prompt, answer] = split(memory);
  const gist = memory.passage && answer.length > BRIEF_CHARACTERS ? memory.passage.replace(prompt, "").trim() : answer;
  const isRetired = Boolean(memory.hidden || memory.replaced_by);
  const { view, query, project } = state();
  const isOnTimeline = view === "memories" && query === "";
  const words = (view === "memories" && query.match(/[\p{L}\p{N}_]{4,}/gu)) || [];
  /** @type {(className: string, text: string) => HTMLElement} */
  const prose = (className, text) =>
    // A lesson quotes commands, in which a star is a star.
    marked(element("div", className, kind === "lesson" ? element("p", "", text) : markdown(text)), words);

  const changed = changedFiles(memory);
  const fileButtons = changed.slice(0, links ? undefined : BRIEF_FILES).map((file) => fileButton(file, () => projectOf(memory, project)));
  const unlisted = changed.length > fileButtons.length && `and ${changed.length - fileButtons.length} more`;
  const fileList = changed.length > 0 && element("div", "files", ...fileButtons, unlisted);
  const lines = (/** @type {string[]} */ all) => all.length > 0 && element("pre", "", all.join("\n"));
  const particulars = links
    ? details(
      ["Changed", fileList],
      ["Read", lines(files.filter((file) => !changed.includes(file)))],
      ["Ran", lines(commands)],
      ...linksOfMemory(links, id),
      ["Session", session && element("code", "", session)],
      ["Id", element("code", "", id)],
    )
    : details(["Changed", fileList]);

  const about = facts(
    badge(kind, KINDS[kind]),
    memory.pinned && !isRetired && badge("pinned", "Every session starts with it."),
    memory.hidden && badge("hidden", "An agent hid it, so no session gets it."),
    memory.replaced_by && badge("replaced", "Sessions get its replacement instead."),
    clock(memory.time, !isOnTimeline),
    !isOnTimeline && (project === null || memory.project === "global") && memory.project,
    !isOnTimeline && agentName(memory.agent),
    authorOf(memory),
    memory.source,
    element("code", "", id.slice(0, 8)),
  );
  const actions = element(
    "div",
    "actions",
    button(links ? "Less" : "More", "", () => toggle(id), "o"),
    // On the timeline, the heading above has this button, and the card's own serves the keyboard.
    session && Object.assign(button("Session", "", () => goToMemories({ session }), "s"), { hidden: isOnTimeline }),
    !isRetired && (kind !== "rule" || memory.pinned) && button(memory.pinned ? "Unpin" : "Pin", "", () => pin(memory), "p"),
    isRetired ? button("Restore", "", () => restore(memory), "r") : button("Replace", "", () => replace(memory), "r"),
    button(kind === "rule" ? "Drop" : "Forget", "", () => forget(memory), "f"),
  );
  const shown = entry(
    prompt && prose("prompt", links ? prompt : brief(prompt)),
    prose("text", links ? answer : brief(gist)),
    particulars,
    element("footer", "", about, actions),
  );
  shown.classList.toggle("retired", isRetired);
  shown.classList.toggle("threaded", isOnTimeline);
  return shown;
}

/**
 * A turn's prompt and answer. Anything else is all answer.
 * @param {Memory} memory
 * @returns {[string, string]}
 */
function split({ text, answer_at: bytes = 0 }) {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  return [text.slice(0, read).trimEnd(), text.slice(read)];
}

/**
 * The first release did not tell these from the files that a turn only read.
 * @param {Memory} memory
 */
function changedFiles({ changed, files = [], only_read: onlyRead }) {
  return changed ?? (onlyRead ? [] : files);
}

/** @param {string} text */
export function brief(text) {
  const start = text.slice(0, BRIEF_CHARACTERS).replace(/[\ud800-\udbff]$/, "").split("\n", BRIEF_LINES).join("\n");
  // On a line of its own, the ellipsis spoils no fence or row that the cut ends with.
  return start === text ? text : `${start.trimEnd()}${text[start.length] === "\n" ? "\n" : " "}…`;
}
