// Someone with an empty home, Claude Code's settings folder, Node, and no Rust.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";

export class User {
  home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "user-")));
  project = join(this.home, "shop");
  /** The binary that agents should run. */
  copy = join(this.home, ".local/lib/tenter/tenter");
  /** All that an agent has on its `PATH`. */
  tools = join(this.home, "tools");
  /** The folder of the Node version in use, as a version manager keeps it. */
  node = "";

  constructor(/** @type {string} */ registry) {
    this.registry = registry;
    for (const folder of [this.project, this.tools, join(this.home, ".claude")]) fs.mkdirSync(folder);
    link(["sh", "cat", "grep", "git"], this.tools);
    this.useNode("v20");
  }

  useNode(/** @type {string} */ version) {
    this.node = join(this.home, ".nvm/versions/node", version);
    fs.mkdirSync(join(this.node, "bin"), { recursive: true });
    link(["node", "npm", "npx"], join(this.node, "bin"));
  }

  start(/** @type {string} */ line, path = `${this.node}/bin:${this.tools}`) {
    const env = {
      HOME: this.home,
      PATH: path,
      TENTER_MODEL_DIR: process.env.TENTER_MODEL_DIR,
      npm_config_prefix: this.node,
      npm_config_registry: this.registry,
      npm_config_audit: "false",
      npm_config_update_notifier: "false",
    };
    return spawn("/bin/sh", ["-c", line], { cwd: this.project, env });
  }

  /** Runs a line, which must end with `status`, and gives all that it printed. */
  async run(/** @type {string} */ line, status = 0) {
    return finish(this.start(line), "", status);
  }

  /** Fires a hook from the settings, as Claude Code does when started from a desktop: without Node on its `PATH`. */
  async hook(/** @type {string} */ session, /** @type {string} */ event, /** @type {object} */ fields) {
    const { command } = this.json(".claude/settings.json").hooks[event][0].hooks[0];
    const payload = { hook_event_name: event, session_id: session, cwd: this.project, ...fields };
    return finish(this.start(command, this.tools), JSON.stringify(payload), 0);
  }

  async startSession(/** @type {string} */ session) {
    return this.hook(session, "SessionStart", { source: "startup" });
  }

  async versionOfHooks() {
    return (await this.run(`${this.copy} --version`)).trim().split(" ")[1];
  }

  json(/** @type {string} */ file) {
    return JSON.parse(fs.readFileSync(join(this.home, file), "utf8"));
  }

  async leave() {
    await this.run(`${process.env.PACKAGE_TENTER} stop`);
    fs.rmSync(this.home, { recursive: true });
  }
}

/** @param {import("node:child_process").ChildProcessWithoutNullStreams} child */
async function finish(child, /** @type {string} */ input, /** @type {number} */ expected) {
  // A command may end without reading.
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  assert.equal(status, expected, `${child.spawnargs.at(-1)}\n${stdout}${stderr}`);
  return stdout + stderr;
}

function link(/** @type {string[]} */ programs, /** @type {string} */ folder) {
  for (const name of programs) {
    fs.symlinkSync(execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim(), join(folder, name));
  }
}
