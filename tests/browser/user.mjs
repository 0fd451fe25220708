// A scratch user with made-up memories, injections and verdicts.

import { execFileSync, spawn } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b>bold</b> &amp; markup';

export const CODE = [
  "Use `formatMoney`, which **never** rounds twice:", "", "```ts", "const total = formatMoney(sum(lines));", "  // <b>cents</b>", "```", "",
  "1. Sum the lines in `src/*.ts`.", "   - keep snake_case_names", "2. Read [the guide](https://example.com/money).", "",
  "| from | to |", "|---|---|", "| 1999 | 19.99 |", "",
  `[run](javascript:window.ran=1) ![pixel](https://example.com/pixel.png) ${MARKUP}`,
].join("\n");

const root = realpathSync(mkdtempSync(join(tmpdir(), "tenter-")));
const { PATH, TENTER, TENTER_MODEL_DIR, HF_ENDPOINT, SSL_CERT_FILE } = process.env;
const env = { PATH, TENTER_MODEL_DIR, HF_ENDPOINT, SSL_CERT_FILE, HOME: root, TENTER_HOME: join(root, "home") };
const viewers = [];

export function tenter(project, args, input) {
  return execFileSync(TENTER, args, { cwd: join(root, project), env, input, encoding: "utf8", stdio: "pipe" });
}

/** Starts the viewer in the shop, and returns its URL and the file that leads there. */
export async function setUp() {
  const retries = { session: "7f3c1b52", agent: "claude", branch: "payment-retries" };
  const search = { session: "c09e44d1", agent: "codex", branch: "main" };
  fill("shop", [
    turn("12T16:12", retries, "Why are some customers charged twice after a timeout?",
      "The retry made a new idempotency key on every attempt, so the provider saw two payments. The key now comes from the order id, and is stored before the first call.",
      { files: ["src/payments/retry.ts", "src/payments/retry.test.ts"], commands: ["pnpm test payments", "docker compose up -d test-db"] }),
    { ...turn("12T16:20", retries, "This failed: pnpm test payments\nWith: connect ECONNREFUSED 127.0.0.1:5433",
      "This worked: docker compose up -d test-db"), kind: "lesson", commands: ["pnpm test payments", "docker compose up -d test-db"] },
    note("12T11:05", "Prices are integer cents everywhere. Convert only at the edge, in formatMoney.", { pinned: true }),
    turn("11T15:31", search, "Make product search find “café” when someone types “cafe”",
      "Added unaccent to the search index and to the query. The migration builds the index concurrently, so it needs no downtime."),
    turn("11T14:48", search, "The product page takes two seconds. Where does the time go?",
      "Each variant loaded its stock with a query of its own. One joined query brings the page down to 180 ms."),
    turn("10T10:30", { session: "51d0aa7e", agent: "opencode", branch: "main" }, "Back off when the provider is busy",
      "`retry` now waits 1, 2 and 4 seconds, because the provider bans a client that calls more often.",
      { files: ["src/payments/retry.ts", "src/payments/retry.test.ts", "src/config.ts"] }),
    note("09T09:12", "Staging is deployed from the release branch, every weekday at noon."),
  ]);
  fill("mobile-app", [note("10T10:00", "Push notifications need the sandbox certificate in debug builds.")]);
  fill("website", [turn("08T12:00", { session: MARKUP, branch: MARKUP, source: MARKUP }, `é😀 ${MARKUP}`, MARKUP, { files: [MARKUP] })]);
  fill("billing", [
    turn("07T12:00", search, "How do I show a total?", CODE),
    note("06T12:00", "Invoices are numbered by year.", { holder: "nightly-job" }),
    note("05T12:00", "The tax tables are cached for a day.", { author: "agent" }),
  ]);
  fill("archive", Array.from({ length: 120 }, (_, number) =>
    turn(`0${1 + Math.floor(number / 60)}T10:${String(number % 60).padStart(2, "0")}`, { session: `old-${number}` }, `Task ${number}`, "Done.")));
  fill("infra", Array.from({ length: 120 }, (_, number) =>
    note(`0${1 + Math.floor(number / 60)}T10:${String(number % 60).padStart(2, "0")}`, `Runner ${number} was patched.`)));
  tenter("shop", ["remember", "--global", "Write commit subjects in the imperative, under 60 characters."]);

  hook("shop", "UserPromptSubmit", { prompt: "A customer was charged twice after a payment timeout. Have we seen this before?" }, "idempotency");
  for (const command of ["git push --force origin main", "terraform destroy -auto-approve"]) {
    shellCall("shop", command);
  }
  const url = await startViewer(env.TENTER_HOME);
  const folder = join(env.TENTER_HOME, "viewer");
  return { url, forwarder: join(folder, readdirSync(folder)[0]) };
}

/** Returns the URL of a viewer that has nothing to show. */
export function startEmptyViewer() {
  return startViewer(join(root, "empty-home"));
}

export function tearDown() {
  for (const { viewer, home } of viewers) {
    viewer.kill();
    execFileSync(TENTER, ["stop"], { cwd: root, env: { ...env, TENTER_HOME: home }, stdio: "pipe" });
  }
  rmSync(root, { recursive: true, maxRetries: 5 });
}

/** Makes a project without a remote, and returns the id of its first note. */
export function newProject(project, ...note) {
  mkdirSync(join(root, project), { recursive: true });
  return remember(project, ...note);
}

export function remember(project, ...note) {
  return JSON.parse(tenter(project, ["--json", "remember", ...note])).id;
}

/** Only tells the guard of the call. Nothing runs it. */
export function shellCall(project, command) {
  hook(project, "PreToolUse", { tool_name: "Bash", tool_use_id: command, tool_input: { command } }, "hookSpecificOutput");
}

/** On a busy machine a hook may give up on memory, so an event is sent until its reply holds what is expected. */
export function hook(project, name, fields, expected = "") {
  for (let attempt = 0; attempt < 50; attempt++) {
    const event = { hook_event_name: name, session_id: randomUUID(), cwd: join(root, project), ...fields };
    if (tenter(project, ["hook", "--agent", "claude"], JSON.stringify(event)).includes(expected)) return;
  }
  throw new Error(`${name} got no answer`);
}

async function startViewer(home) {
  // With no PATH it finds no browser to open.
  const viewer = spawn(TENTER, ["ui"], { cwd: join(root, "shop"), env: { ...env, PATH: root, TENTER_HOME: home } });
  viewers.push({ viewer, home });
  const [url] = await once(createInterface(viewer.stdout), "line");
  for await (const line of createInterface(viewer.stderr)) if (line.includes("did not open")) break;
  return url;
}

function fill(project, memories) {
  const git = (...args) => execFileSync("git", ["-C", join(root, project), ...args], { env });
  mkdirSync(join(root, project));
  git("init", "-q");
  git("remote", "add", "origin", `https://example.com/acme/${project}.git`);
  writeFileSync(join(root, "memories.jsonl"), memories.map((memory) => JSON.stringify(memory)).join("\n"));
  tenter(project, ["import", join(root, "memories.jsonl"), "--wait"]);
}

function note(when, text, more) {
  const id = createHash("sha256").update(text).digest("hex").slice(0, 32);
  return { id, kind: "note", text, time: `2026-11-${when}:00Z`, project: "", ...more };
}

function turn(when, session, prompt, answer, more) {
  return note(when, `${prompt}\n\n${answer}`, { kind: "turn", answer_at: Buffer.byteLength(prompt) + 2, ...session, ...more });
}
