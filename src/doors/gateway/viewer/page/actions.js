// What the user can do to a memory.

import { ask, projectOf } from "./api.js";
import { agrees, describe, part, toast } from "./dom.js";
import { change } from "./list.js";
import { state } from "./state.js";

/** @typedef {import("./api.js").Memory} Memory */

const QUOTED_CHARACTERS = 400;

/** @param {Memory} memory */
export function pin({ id, pinned }) {
  return change(async () => {
    const { notice } = await ask("pin", { id, pinned: !pinned }, state().project);
    toast(notice ?? (pinned ? "Unpinned." : "Pinned. Every session starts with it."));
  });
}

/** @param {Memory} memory */
export function restore({ id, replaced_by }) {
  return change(async () => {
    await ask("restore", { id }, state().project);
    toast(replaced_by ? "Restored. Agents get it again, in place of what had replaced it." : "Restored.");
  });
}

/**
 * After a failure the draft is shown again.
 * @param {Memory} memory
 */
export async function replace(memory) {
  const [draft, problem] = [part("replacement", HTMLTextAreaElement), part("replace-problem", HTMLElement)];
  const save = async () => {
    const params = { text: draft.value, replaces: memory.id, rule: memory.kind === "rule" && !memory.pinned };
    const { id, notice } = await ask("remember", params, await projectOf(memory, state().project));
    toast(notice ?? "Replaced. The old text is under “Hidden and replaced”.");
    return id;
  };
  draft.value = memory.text;
  problem.textContent = "";
  while (await agrees("replace")) {
    try {
      return await change(save);
    } catch (error) {
      problem.textContent = describe(error);
    }
  }
}

/** @param {Memory} memory */
export async function forget({ id, kind, text }) {
  const [verb, thing, done] = kind === "rule" ? ["Drop", "rule", "Dropped"] : ["Forget", "memory", "Forgotten"];
  part("forget-title", HTMLElement).textContent = `${verb} this ${thing}?`;
  part("confirm-forget", HTMLElement).textContent = verb;
  part("doomed", HTMLElement).textContent = text.length > QUOTED_CHARACTERS ? `${text.slice(0, QUOTED_CHARACTERS)} …` : text;
  if (!(await agrees("forget"))) return;
  await change(async () => {
    /** @type {{copies: string[], unerased?: string}} */
    const { copies, unerased } = await ask("forget", { ids: [id] }, state().project);
    const remains = copies.length > 0 ? `A set-aside copy may still hold it: ${copies.join(", ")}` : unerased;
    toast(`${done}. ${remains ?? ""}`.trim());
  });
}
