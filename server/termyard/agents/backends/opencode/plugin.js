// Termyard's plug-in for OpenCode's terminal interface.

import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { Courier } from "./courier.js";
import { listen } from "./mailbox.js";
import { promptIn, submit } from "./prompts.js";
import { Watcher } from "./watcher.js";

const EVENTS = [
  ...["session.created", "session.updated", "session.status", "session.error", "message.part.updated"],
  ...["permission.asked", "permission.replied", "question.asked", "question.replied", "question.rejected"],
];
// No event says that another conversation has come to the front.
const LOOK_MILLISECONDS = 250;
const START_MILLISECONDS = 60_000;
const TEXT = { type: "string" };
const FLAGS = { session: TEXT, model: TEXT, agent: TEXT, fork: { type: "boolean" } };

// OpenCode shows no prompt until this has returned.
async function tui(api, { client }) {
  const flags = parseArgs({ options: FLAGS, strict: false }).values;
  const courier = new Courier(client);
  const watcher = new Watcher(api, courier);
  for (const type of EVENTS) {
    api.event.on(type, (event) => quietly(() => watcher.hear(event)));
  }
  const agent = flags.agent && (await selectAgent(api, flags.agent).catch(() => flags.agent));
  if (flags.fork) await enterFork(api, agent).catch(() => {});
  else if (flags.session && flags.model) await switchModel(api.client, flags).catch(() => {});

  quietly(() => takePrompts(api, courier));
  watcher.start();
  const timer = setInterval(() => quietly(() => watcher.look()), LOOK_MILLISECONDS);
  api.lifecycle.onDispose(() => clearInterval(timer));
}

// Termyard reads an agent's name off the screen, which hides its letter case. OpenCode would stay on its first agent.
async function selectAgent({ client, keymap, state }, name) {
  if (["build", "plan"].includes(name)) return name;
  const { data } = await client.app.agents();
  const names = data.filter((each) => each.mode !== "subagent" && !each.hidden).map((each) => each.name);
  const index = names.findIndex((each) => each.toLowerCase() === name);
  if (index < 0 || names.includes(name)) return name;
  const deadline = Date.now() + START_MILLISECONDS;
  while (!state.ready && Date.now() < deadline) await sleep(LOOK_MILLISECONDS);
  for (let step = 0; step < index; step++) keymap.runCommand("agent.cycle");
  return names[index];
}

function takePrompts(api, courier) {
  api.event.on("message.part.updated", ({ properties: { part } }) =>
    quietly(() => {
      const prompt = promptIn(api, part);
      if (prompt !== undefined) courier.send({ name: "took", prompt });
    }),
  );
  api.lifecycle.onDispose(listen(fileURLToPath(new URL("../mailbox", import.meta.url)), (each) => submit(api, each)));
}

// It forks only after it has started, and a prompt before that would begin an empty conversation. So would --prompt,
// and therefore a branch's first prompt comes after `--`, where OpenCode ignores it.
async function enterFork({ route, client }, chosenAgent) {
  const deadline = Date.now() + START_MILLISECONDS;
  while (route.current.name !== "session" && Date.now() < deadline) await sleep(LOOK_MILLISECONDS);
  if (process.argv.at(-2) !== "--") return;
  const { sessionID } = route.current.params;
  const { model, agent: lastAgent } = await lastPrompt(client, sessionID);
  const agent = chosenAgent ?? lastAgent;
  await client.session.promptAsync({ sessionID, model, agent, parts: [{ type: "text", text: process.argv.at(-1) }] });
}

// A resumed conversation takes the model of its last prompt, whatever --model says. So it gets a hidden, empty one.
async function switchModel(client, { session: sessionID, model: name }) {
  const [providerID, ...rest] = name.split("/");
  const model = { providerID, modelID: rest.join("/") };
  const last = await lastPrompt(client, sessionID);
  if (last.model.providerID === providerID && last.model.modelID === model.modelID) return;
  const parts = [{ type: "text", text: `The model is now ${name}.`, synthetic: true, ignored: true }];
  await client.session.prompt({ sessionID, model, agent: last.agent, noReply: true, parts });
}

async function lastPrompt(client, sessionID) {
  const { data: messages } = await client.session.messages({ sessionID });
  return messages.findLast(({ info }) => info.role === "user").info;
}

// In another version of OpenCode, a fault here must cost no more than the status.
function quietly(step) {
  try {
    step();
  } catch {}
}

export default { id: "termyard", tui };
