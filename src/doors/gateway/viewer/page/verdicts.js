// The view of the guard's log.

import { call } from "./api.js";
import { badge, button, clock, details, element, entry, facts, marked } from "./dom.js";
import { isToggled, toggle } from "./list.js";
import { inline } from "./markdown.js";
import { agentName, distinction, projectNumbered } from "./names.js";
import { byDay, emptyRow } from "./rows.js";
import { goToMemories, state } from "./state.js";

/** @typedef {import("./api.js").Verdict} Verdict */

const PAGE_LENGTH = 100;
/** How many lines of a script are shown on either side of the match, until the card is opened. */
const NEARBY_LINES = 2;
/** @type {Record<string, string>} */
const FATES = {
  asked: "The agent had to ask you first.",
  refused: "The call did not run.",
  rewritten: "The call ran in another form.",
  allowed: "You had allowed this call.",
  observed: "The guard only observes, so the call went on.",
  unparsed: "The call went on.",
};

/** @returns {Promise<import("./list.js").Page>} */
export async function verdicts() {
  const { project, pages } = state();
  /** @type {Verdict[]} */
  const all = await call("verdicts");
  const log = all.filter((verdict) => project === null || verdict.project_number === project);
  const rows = byDay(log.slice(0, pages * PAGE_LENGTH), (verdict) => {
    const key = `${verdict.time} ${verdict.rule}`;
    return [{ key, content: [verdict, isToggled(key)], draw: () => card(verdict, key) }];
  });
  const advice = "It checks each tool call for lasting harm, such as a force push. Calls that simply pass are not recorded.";
  return { rows: rows.length > 0 ? rows : [emptyRow("The guard has stopped nothing lately", advice)], hasMore: log.length > pages * PAGE_LENGTH };
}

/**
 * @param {Verdict} verdict
 * @param {string} key
 */
function card(verdict, key) {
  const { time, agent, session, subject, matched, rule, reason, loss, instead } = verdict;
  const typed = asTyped(matched ?? "", subject);
  const nearby = linesAround(typed, subject);
  const project = projectNumbered(verdict.project_number);
  return entry(
    facts(badge(verdict.verdict), FATES[verdict.verdict]),
    marked(element("pre", "", isToggled(key) ? subject : nearby), typed && typed !== subject ? [typed] : []),
    details(
      ["Matched", matched !== subject && matched && element("code", "", matched)],
      ["Why", inline(reason)],
      ["Would lose", loss],
      ["Safer way", instead && inline(instead)],
      ["To allow it", howToAllow(verdict)],
    ),
    element(
      "footer",
      "",
      facts(
        clock(time, false),
        agentName(agent),
        state().project === null && ((project && distinction(project)) || verdict.project),
        rule && element("span", "", "rule ", element("code", "", rule)),
      ),
      element(
        "div",
        "actions",
        nearby !== subject && button(isToggled(key) ? "Less" : "More", "", () => toggle(key), "o"),
        session && button("Session", "", () => goToMemories({ session }), "s"),
      ),
    ),
  );
}

/** @param {Verdict} verdict */
function howToAllow({ id, verdict }) {
  if (verdict !== "refused" && verdict !== "asked") return undefined;
  if (!id) return "Nothing lifts this rule. If you want this done, do it yourself.";
  return inline(verdict === "refused"
    ? `Run \`tenter allow ${id}\` in your own terminal, then tell the agent to repeat the call.`
    : `Say yes when the agent asks. After \`tenter allow ${id} --session\`, that session does not ask about this call again.`);
}

/**
 * What stands in the subject of the match, whose quotes are gone and whose paths are whole: the longest start of
 * a command, or else the longest end of a path.
 * @param {string} matched
 * @param {string} subject
 */
function asTyped(matched, subject) {
  const [words, folders] = [matched.split(" "), matched.split("/")];
  const starts = words.map((_, cut) => words.slice(0, words.length - cut).join(" "));
  const ends = folders.map((_, cut) => folders.slice(cut).join("/"));
  return [...starts, ...ends].find((part) => subject.includes(part)) ?? "";
}

/**
 * @param {string} typed
 * @param {string} subject
 */
function linesAround(typed, subject) {
  const lines = subject.split("\n");
  const at = Math.max(0, lines.findIndex((line) => line.includes(typed)));
  const [start, end] = [Math.max(0, at - NEARBY_LINES), at + NEARBY_LINES + 1];
  // An ellipsis takes a line too, so it never stands for just one.
  const [before, after] = [lines.slice(0, start), lines.slice(end)].map((cut) => (cut.length > 1 ? ["…"] : cut));
  return [...before, ...lines.slice(start, end), ...after].join("\n");
}
