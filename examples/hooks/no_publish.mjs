// A tenter hook that stops an agent from publishing a package.
import { stdin, stdout } from "node:process";
import { createInterface } from "node:readline";

const PUBLISH = /\b(npm|pnpm|yarn|cargo|poetry|uv) +publish\b/;

/** @param {string[]} commands */
function judge(commands) {
  if (commands.some((command) => PUBLISH.test(command))) {
    return { cancel: true, reason: "Packages are published by CI. Push a tag instead." };
  }
  return {};
}

for await (const line of createInterface({ input: stdin })) {
  const frame = JSON.parse(line);
  const control = judge(frame.payload.tool_call.commands);
  const reply = { id: frame.id, ok: true, result: { parsedJson: control } };
  stdout.write(`${JSON.stringify(reply)}\n`);
}
