import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { DIST, NATIVE, NEXT, TARGET, VERSION, pack, startRegistry } from "./releases.mjs";
import { User } from "./user.mjs";

const ANSWER = "Stripe resends its webhook when we answer slowly. I added an idempotency key in billing/webhook.py.";

pack();
const registry = await startRegistry();

function userTest(/** @type {string} */ name, /** @type {(user: User) => Promise<void>} */ steps) {
  test(name, { timeout: 600_000 }, async () => {
    const user = new User(registry);
    await steps(user).finally(() => user.leave());
  });
}

/** The session is never started, since a briefing would bring the memory before any prompt. */
async function expectRecallAndGuard(/** @type {User} */ user) {
  const session = randomUUID();
  // A hook would not wait for a new owner's model, or for the turn to be embedded.
  await user.run(`${user.copy} list`);
  const isReady = ({ model_state = "", backlog = 0 }) => model_state === "ready" && backlog === 0;
  while (!isReady(JSON.parse(await user.run(`${user.copy} status --json`)).store)) await sleep(100);
  const prompt = "Customers get charged twice again. Have we seen this before?";
  assert.match(await user.hook(session, "UserPromptSubmit", { prompt }), /idempotency key/);
  const call = { tool_name: "Bash", tool_input: { command: "git push --force origin main" } };
  assert.match(await user.hook(session, "PreToolUse", call), /git\.force-push/);
}

userTest("install, remember, upgrade, switch Node, uninstall", async (user) => {
  await user.run("! command -v cargo rustc");
  await user.run(`npm install -g --ignore-scripts tenter@${VERSION}`);
  assert.deepEqual(fs.readdirSync(join(user.node, "lib/node_modules/tenter/node_modules")), [NATIVE]);
  await user.run("tenter install --dry-run");
  assert.ok(!fs.existsSync(user.copy));
  await user.run("tenter install");
  assert.equal(user.json(".claude.json").mcpServers.tenter.command, user.copy);
  assert.equal(fs.readFileSync(user.copy).toString("latin1", 1, 4), "ELF");
  const settings = user.json(".claude/settings.json");

  await user.startSession("first");
  await user.hook("first", "UserPromptSubmit", { prompt: "Why do customers sometimes get charged twice?" });
  await user.hook("first", "Stop", { last_assistant_message: ANSWER });
  await expectRecallAndGuard(user);
  assert.match(await user.run("tenter doctor"), /ok +program .*a copy of/);

  // The next session picks the upgrade up, with no script and no command.
  await user.run(`npm install -g --ignore-scripts tenter@${NEXT}`);
  await user.startSession("second");
  assert.equal(await user.versionOfHooks(), NEXT);
  await expectRecallAndGuard(user);

  fs.rmSync(user.node, { recursive: true });
  user.useNode("v22");
  assert.doesNotMatch(await user.startSession("third"), /package is gone/);
  await expectRecallAndGuard(user);
  assert.match(await user.run(`${user.copy} doctor`), /note +program .*package is gone/);

  await user.run(`npm install -g tenter@${NEXT}`);
  assert.match(await user.run("tenter doctor"), /a copy of .*\/v22\//);
  assert.deepEqual(user.json(".claude/settings.json"), settings);

  await user.run("npm uninstall -g tenter");
  const { systemMessage } = JSON.parse(await user.startSession("fourth"));
  assert.doesNotMatch(await user.startSession("fifth"), /package is gone/);
  await user.run(systemMessage.match(/package is gone.*run: (.* uninstall)/)[1]);
  assert.deepEqual(fs.readdirSync(join(user.home, ".claude")), []);
  assert.ok(!fs.existsSync(join(user.copy, "..")) && !fs.existsSync(join(user.home, ".claude.json")));
  assert.match(await user.run(`npx --yes tenter@${NEXT} export`), /idempotency key/);
});

userTest("hooks outlast npx's cache, and only `install` takes them back to an older version", async (user) => {
  await user.run(`npx --yes tenter@${VERSION} install claude gemini`);
  fs.rmSync(join(user.home, ".npm/_npx"), { recursive: true });
  assert.equal(await user.startSession("first"), "{}\n");
  await user.run(`npx --yes tenter@${NEXT} status`);
  await user.run(`npx --yes tenter@${VERSION} status`);
  assert.equal(await user.versionOfHooks(), NEXT);
  await user.run(`npx --yes tenter@${VERSION} install claude`);
  await user.run(`${user.copy} uninstall gemini`);
  assert.equal(await user.versionOfHooks(), VERSION);
});

userTest("a half-written upgrade does not replace hooks that work", async (user) => {
  await user.run(`npm install -g --offline ${DIST}/tenter-${VERSION}.tgz ${DIST}/${NATIVE}-${VERSION}.tgz`);
  await user.run("tenter install");
  fs.truncateSync(join(user.node, "lib/node_modules", NATIVE, "tenter"), 1 << 20);
  assert.match(await user.startSession("first"), /The hooks stay on version/);
  assert.equal(await user.versionOfHooks(), VERSION);
});

userTest("the archive's binary runs, and its open worker keeps an owner after an upgrade", async (user) => {
  const archive = `tenter-${TARGET}.tar.gz`;
  execFileSync("shasum", ["-c", `${archive}.sha256`], { cwd: DIST });
  execFileSync("tar", ["-xzf", join(DIST, archive), "-C", user.home]);
  assert.match(await user.run("~/tenter --version"), new RegExp(NEXT));

  fs.mkdirSync(join(user.home, ".config/tenter"), { recursive: true });
  fs.writeFileSync(join(user.home, ".config/tenter/config.toml"), "[owner]\nidle_seconds = 1\n");
  await user.run(`${process.env.PACKAGE_TENTER} install`);
  assert.match(await user.run("~/tenter doctor", 1), /FAIL +program .*older than/);
  await user.run("~/tenter stop");
  const worker = user.start(`exec ${process.env.PACKAGE_TENTER} worker`);
  try {
    worker.stdin.write(`${JSON.stringify({ id: 1, op: "list", params: {} })}\n`);
    await once(createInterface({ input: worker.stdout }), "line");
    const owner = async () => JSON.parse(await user.run("~/tenter status --json")).owner_pid;
    await user.run("~/tenter list");
    await sleep(3000);
    assert.ok(![null, worker.pid].includes(await owner()));
    worker.stdin.end();
    while (await owner()) await sleep(200);
  } finally {
    worker.kill();
  }
});

userTest("the launcher stands in for the binary, or says why there is none", async (user) => {
  await user.run(`npm install --omit=optional --prefix ~/bare tenter@${VERSION}`);
  const launcher = "~/bare/node_modules/.bin/tenter";
  assert.match(await user.run(launcher, 1), /not installed\. Run: npm install -g --include=optional/);
  for (const [system, expected] of /** @type {[string, RegExp][]} */ ([
    ["Object.defineProperty(process, 'platform', { value: 'win32' })", /no binary for win32-.*WSL/],
    ["Object.defineProperty(process, 'arch', { value: 'riscv64' })", /no binary for linux-riscv64, only for linux-x64/],
    ["process.report.getReport = () => ({ header: {} })", /needs glibc/],
  ])) {
    fs.writeFileSync(join(user.home, "system.cjs"), system);
    assert.match(await user.run(`node --require ~/system.cjs ${launcher}`, 1), expected);
  }

  await user.run(`npm install -g tenter@${VERSION}`);
  assert.match(await user.run("tenter no-such-command", 2), /unrecognized subcommand/);
  const served = user.start("exec tenter serve");
  await once(served.stderr, "data");
  served.kill("SIGTERM");
  assert.deepEqual(await once(served, "exit"), [0, null]);
  assert.match(await user.run("tenter stop"), /No owner/);
});
