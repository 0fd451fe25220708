// Two packed releases, and a registry on loopback that serves them.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BINARY = /** @type {string} */ (process.env.PACKAGE_TENTER);

export const TARGET = `${process.arch === "arm64" ? "aarch64" : "x86_64"}-unknown-linux-gnu`;
export const NATIVE = `tenter-linux-${process.arch}`;
export const DIST = fs.mkdtempSync(join(tmpdir(), "dist-"));
export const VERSION = execFileSync(BINARY, ["--version"], { encoding: "utf8" }).trim().split(" ")[1];
/** A later version of the same length, so that it can be written over the first in the binary. */
export const NEXT = VERSION.replace(/^\d/, "9");

/**
 * Packs the binary as it is, and again as the next version, whose archive replaces the first.
 * Another platform's package is there for npm to pass over.
 */
export function pack() {
  execFileSync(join(ROOT, "packaging/pack"), [TARGET, BINARY, DIST]);
  execFileSync(join(ROOT, "packaging/pack"), ["aarch64-apple-darwin", join(ROOT, "LICENSE"), DIST]);

  const next = fs.mkdtempSync(join(tmpdir(), "next-"));
  for (const name of ["packaging", "LICENSE", "README.md"]) {
    fs.cpSync(join(ROOT, name), join(next, name), { recursive: true });
  }
  for (const [from, to] of [[join(ROOT, "Cargo.toml"), "Cargo.toml"], [BINARY, "tenter"]]) {
    fs.writeFileSync(join(next, to), fs.readFileSync(from, "latin1").replaceAll(VERSION, NEXT), "latin1");
  }
  execFileSync(join(next, "packaging/pack"), [TARGET, join(next, "tenter"), DIST]);
}

/** @returns {Promise<string>} its URL */
export async function startRegistry() {
  /** @type {Map<string, {name: string, versions: Record<string, object>}>} */
  const packages = new Map();
  const server = createServer((request, response) => {
    const name = request.url?.slice(1) ?? "";
    if (tarballs.includes(name)) fs.createReadStream(join(DIST, name)).pipe(response);
    else response.writeHead(packages.has(name) ? 200 : 404).end(JSON.stringify(packages.get(name) ?? {}));
  });
  const tarballs = fs.readdirSync(DIST).filter((file) => file.endsWith(".tgz"));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
  for (const file of tarballs) {
    const text = execFileSync("tar", ["-xzOf", join(DIST, file), "package/package.json"], { encoding: "utf8" });
    const manifest = { ...JSON.parse(text), dist: { tarball: `${url}/${file}` } };
    const versions = { ...packages.get(manifest.name)?.versions, [manifest.version]: manifest };
    packages.set(manifest.name, { name: manifest.name, versions });
  }
  return url;
}
