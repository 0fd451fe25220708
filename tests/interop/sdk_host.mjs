// One session of an agent built on the Cline SDK, with the example's hooks: sdk_host.mjs MODEL_URL PROMPT
import { Agent } from "@clinebot/agents";
import { createBuiltinTools } from "@clinebot/core";
import { tenterHooks } from "./tenter-hooks.mjs";

const [baseUrl, prompt] = process.argv.slice(2);
const cwd = process.cwd();
const errors = [];
const { hooks, shutdown } = tenterHooks({ cwd, onDispatchError: (error) => errors.push(error.message) });
const agent = new Agent({
  providerId: "openrouter",
  modelId: "mock",
  apiKey: "none",
  baseUrl,
  systemPrompt: "You help with code.",
  tools: createBuiltinTools({ cwd }),
  hooks,
});
const { text, finishReason } = await agent.run(prompt);
await shutdown({ agentId: agent.getAgentId(), conversationId: agent.getConversationId(), parentAgentId: null });
console.log(JSON.stringify({ text, finishReason, errors }));
