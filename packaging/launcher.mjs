#!/usr/bin/env node
// The `tenter` command of the npm package: it runs the binary of this platform's package.
// Agents never come this way. `tenter install` gives them a copy of the binary.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { isatty } from "node:tty";

const require = createRequire(import.meta.url);
const own = manifestOf(".");
const platform = `${process.platform}-${process.arch}`;
const native = `tenter-${platform}`;
const FROM_SOURCE = "To build it from source, see docs/install.md in its repository.";

run(findBinary());

/** @returns {string} */
function findBinary() {
  if (!(native in own.optionalDependencies)) {
    const supported = Object.keys(own.optionalDependencies).map((name) => name.replace("tenter-", ""));
    const advice = process.platform === "win32" ? "On Windows, run it and your agent inside WSL." : FROM_SOURCE;
    fail(`there is no binary for ${platform}, only for ${supported.join(", ")}. ${advice}`);
  }
  const reinstall = `Run: npm install -g --include=optional tenter@${own.version}`;
  let version;
  try {
    ({ version } = manifestOf(native));
  } catch {
    failToStart(`its binary is in the optional package ${native}, which is not installed. ${reinstall}`);
  }
  if (version !== own.version) fail(`this is version ${own.version}, but ${native} is ${version}. ${reinstall}`);
  return require.resolve(`${native}/tenter`);
}

/** Stands in for the binary: the same streams, signals and exit status. */
function run(/** @type {string} */ binary) {
  const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
  // A terminal sends Ctrl-C to the binary too.
  process.on("SIGINT", () => isatty(0) || child.kill("SIGINT"));
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  process.on("SIGHUP", () => child.kill("SIGHUP"));
  child.on("error", (error) => failToStart(`can't run ${binary}: ${error.message}`));
  child.on("exit", (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : (status ?? 1)));
}

/** @returns {{version: string, optionalDependencies: Record<string, string>}} */
function manifestOf(/** @type {string} */ name) {
  return require(`${name}/package.json`);
}

/**
 * On musl, npm leaves the binary out, or else it can't be loaded. Asking for the C library is slow, so it comes last.
 * @returns {never}
 */
function failToStart(/** @type {string} */ problem) {
  const report = /** @type {{header: {glibcVersionRuntime?: string}}} */ (
    /** @type {unknown} */ (process.report?.getReport())
  );
  const isMusl = process.platform === "linux" && !report.header.glibcVersionRuntime;
  fail(isMusl ? `its Linux binary needs glibc, and this system has musl, as Alpine does. ${FROM_SOURCE}` : problem);
}

/** @returns {never} */
function fail(/** @type {string} */ problem) {
  console.error(`tenter: ${problem}`);
  process.exit(1);
}
