// Termyard's plug-in for OpenCode's terminal interface.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs, promisify } from "node:util";
import { HookSender } from "./hook-sender.js";
import { listen } from "./mailbox.js";
import { promptIn, submit } from "./prompts.js";
import { Watcher } from "./watcher.js";

const EVENTS = [
  ...["session.created", "session.updated", "session.status", "session.error", "message.part.updated"],
  ...["permission.asked", "permission.replied", "question.asked", "question.replied", "question.rejected"],
];
// No event reports a switch of conversation, so we poll.
const POLL_MILLISECONDS = 250;
const START_MILLISECONDS = 60_000;
const TEXT = { type: "string" };
const FLAGS = { session: TEXT, model: TEXT, agent: TEXT, fork: { type: "boolean" } };

// OpenCode shows no prompt until this has returned.
async function tui(api, { client }) {
  const flags = parseArgs({ options: FLAGS, strict: false }).values;
  const sender = new HookSender(client);
  const watcher = new Watcher(api, sender);
  for (const type of EVENTS) {
    api.event.on(type, (event) => ignoreErrors(() => watcher.handleEvent(event)));
  }
  const agent = flags.agent && (await selectAgent(api, flags.agent).catch(() => flags.agent));
  if (flags.fork) {
    await enterFork(api, agent).catch(() => {});
  } else if (flags.session) {
    await moveHere(api.client, flags.session).catch(() => {});
    if (flags.model) await switchModel(api.client, flags).catch(() => {});
  }

  ignoreErrors(() => takePrompts(api, sender));
  watcher.start();
  const timer = setInterval(() => ignoreErrors(() => watcher.poll()), POLL_MILLISECONDS);
  api.lifecycle.onDispose(() => clearInterval(timer));
}

// Selects an agent whose name Termyard read without its letter case. OpenCode would stay on its first agent.
async function selectAgent({ client, keymap, state }, name) {
  if (["build", "plan"].includes(name)) return name;
  const { data } = await client.app.agents();
  const names = data.filter((each) => each.mode !== "subagent" && !each.hidden).map((each) => each.name);
  const index = names.findIndex((each) => each.toLowerCase() === name);
  if (index < 0 || names.includes(name)) return name;
  const deadline = performance.now() + START_MILLISECONDS;
  while (!state.ready && performance.now() < deadline) await sleep(POLL_MILLISECONDS);
  for (let step = 0; step < index; step++) keymap.runCommand("agent.cycle");
  return names[index];
}

function takePrompts(api, sender) {
  api.event.on("message.part.updated", ({ properties: { part } }) =>
    ignoreErrors(() => {
      const prompt = promptIn(api, part);
      if (prompt !== undefined) sender.send({ name: "took", prompt });
    }),
  );
  api.lifecycle.onDispose(listen(fileURLToPath(new URL("../mailbox", import.meta.url)), (each) => submit(api, each)));
}

// OpenCode forks only after start-up, and an earlier prompt or --prompt would begin an empty conversation. So a fork's
// first prompt comes after `--`, where OpenCode ignores it.
async function enterFork({ route, client }, chosenAgent) {
  const deadline = performance.now() + START_MILLISECONDS;
  while (route.current.name !== "session" && performance.now() < deadline) await sleep(POLL_MILLISECONDS);
  const { sessionID } = route.current.params;
  await moveHere(client, sessionID).catch(() => {});
  if (process.argv.at(-2) !== "--") return;
  const { model, agent: lastAgent } = await lastPrompt(client, sessionID);
  const agent = chosenAgent ?? lastAgent;
  await client.session.promptAsync({ sessionID, model, agent, parts: [{ type: "text", text: process.argv.at(-1) }] });
}

// A conversation keeps its folder, even one that is gone, and OpenCode's own move refuses another project. An import
// of a conversation that it already has changes only the folder and the project.
async function moveHere(client, sessionID) {
  const { data: info } = await client.session.get({ sessionID });
  const isChosen = process.env.TERMYARD_OPENCODE_MOVE || !existsSync(info.directory);
  if (!isChosen || info.directory === process.cwd()) return;
  const file = fileURLToPath(new URL("moved.json", import.meta.url));
  await writeFile(file, JSON.stringify({ info, messages: [] }), { mode: 0o600 });
  await promisify(execFile)(process.execPath, ["import", "--pure", file], { timeout: START_MILLISECONDS });
  await client.session.update({ sessionID, title: info.title }); // This makes it show the new folder.
}

// A resumed conversation keeps the model of its last prompt, despite --model. So we add a hidden, empty prompt.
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

// With another version of OpenCode, an error here must cost no more than the status.
function ignoreErrors(step) {
  try {
    step();
  } catch {}
}

export default { id: "termyard", tui };
