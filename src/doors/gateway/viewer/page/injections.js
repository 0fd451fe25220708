// The view of what sessions were given.

import { ask } from "./api.js";
import { brief } from "./card.js";
import { button, clock, element, entry, facts } from "./dom.js";
import { isToggled, toggle } from "./list.js";
import { markdown } from "./markdown.js";
import { agentName, counted } from "./names.js";
import { byDay, emptyRow } from "./rows.js";
import { goToMemories, state } from "./state.js";

/** @typedef {import("./api.js").Injection} Injection */

const PAGE_LENGTH = 100;
const PERCENT = new Intl.NumberFormat([], { style: "percent" });
/** @type {Record<string, string>} */
const TRIGGERS = {
  start: "At the start of the session",
  compaction: "After the session's context was compacted",
  tool: "During a turn, after a command or an edit",
  prompt: "A prompt whose words are not kept",
};

/** @returns {Promise<import("./list.js").Page>} */
export async function injections() {
  const limit = state().pages * PAGE_LENGTH;
  /** @type {Injection[]} */
  const log = await ask("injections", { limit: limit + 1 }, state().project);
  const rows = byDay(log.slice(0, limit), (injection) => {
    const key = `${injection.time} ${injection.session}`;
    return [{ key, content: [injection, isToggled(key)], draw: () => card(injection, key) }];
  });
  const advice = "Each prompt appears here with what tenter added to it. If none does, `tenter doctor` checks your agents' hooks.";
  return { rows: rows.length > 0 ? rows : [emptyRow("No prompts lately", advice)], hasMore: log.length > limit };
}

/**
 * @param {Injection} injection
 * @param {string} key
 */
function card({ time, project, agent, session, trigger = "", prompt, memories, reason, forgotten = 0 }, key) {
  const isOpen = isToggled(key);
  const isLong = memories.some(({ passage }) => brief(passage) !== passage);
  return entry(
    prompt ? element("p", "prompt", prompt) : element("p", "prompt occasion", TRIGGERS[trigger] ?? "During the session"),
    ...memories.map((memory) => given(memory, isOpen)),
    reason && element("p", "aside", `Nothing was added. ${reason}`),
    forgotten > 0 && element("p", "aside", `Forgotten since: ${counted(forgotten, "memory", "memories")} that it was given.`),
    element(
      "footer",
      "",
      facts(clock(time, false), agentName(agent), state().project === null && project),
      element(
        "div",
        "actions",
        isLong && button(isOpen ? "Less" : "More", "", () => toggle(key), "o"),
        session && button("Session", "", () => goToMemories({ session }), "s"),
      ),
    ),
  );
}

/**
 * @param {import("./api.js").Given} memory
 * @param {boolean} isOpen
 */
function given({ id, score, passage, explanation: { reason, signals } }, isOpen) {
  // A pin, a rule or a lesson is given without a search, so nothing was estimated.
  const wasSearchedFor = signals.length > 0;
  return element(
    "div",
    "given",
    element("div", "text", markdown(isOpen ? passage : brief(passage))),
    facts(wasSearchedFor && chance(score), reason, button("Open", "link", () => goToMemories({ query: id }))),
  );
}

/** @param {number} score From 0 to 1. */
function chance(score) {
  const bar = element("span", "bar");
  bar.style.setProperty("--share", `${score * 100}%`);
  const shown = element("span", "score", bar, `${PERCENT.format(Math.min(score, 0.99))} likely to help`);
  return Object.assign(shown, { title: "tenter's own estimate" });
}
