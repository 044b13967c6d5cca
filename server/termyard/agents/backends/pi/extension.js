// Termyard's extension for Pi. Pi awaits each handler and shows what it throws, so none waits or throws.

import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { listen } from "./mailbox.js";

// The newest events decide the status, so the oldest go.
const MAX_QUEUED = 200;
// This allows time for the user's extensions, which see a prompt first.
const QUEUE_MILLISECONDS = 5000;
// Pi reloads its extensions for each conversation, and the events must stay in order.
const OUTBOX = Symbol.for("termyard.outbox");
globalThis[OUTBOX] ??= [];
const outbox = globalThis[OUTBOX];

const DETAILS = {
  session_start: ({ reason }) => ({ reason }),
  session_info_changed: () => ({}),
  model_select: () => ({}),
  thinking_level_select: () => ({}),
  before_agent_start: ({ prompt }) => ({ prompt }),
  agent_start: () => ({}),
  message_start: ({ message }) => message.role === "user" && { prompt: textOf(message) },
  tool_execution_start: ({ toolName, args }) => ({ tool: toolName, arguments: args }),
  agent_end: ({ messages }) => describeReply(messages.findLast((message) => message.role === "assistant")),
};

export default function termyard(pi) {
  for (const [type, details] of Object.entries(DETAILS)) {
    const report = (event, context) => {
      const known = details(event);
      if (known) send(pi, { type, ...known }, context);
    };
    ignoreErrors(() => pi.on(type, (event, context) => ignoreErrors(() => report(event, context))));
  }
  ignoreErrors(() => takePrompts(pi));
}

// Prompts bypass the input box, so a draft or an open menu is left alone.
function takePrompts(pi) {
  let stop;
  let isCompacting = false;
  const take = ({ text, files }) => {
    if (isCompacting) return { obstacle: "compacting" };
    pi.sendUserMessage([text, ...files].filter(Boolean).join(" "), { deliverAs: "steer" });
  };
  pi.on("session_start", () =>
    ignoreErrors(() => {
      stop?.();
      stop = listen(fileURLToPath(new URL("mailbox", import.meta.url)), take);
    }),
  );
  pi.on("session_shutdown", () => ignoreErrors(() => stop?.()));
  for (const type of ["session_before_compact", "session_compact", "session_compact_failed", "agent_start"]) {
    pi.on(type, () => {
      isCompacting = type === "session_before_compact";
    });
  }
  pi.on("input", ({ text }, context) => void reportQueued(pi, text, context).catch(() => {}));
}

// No event says that a prompt has joined the queue of a running turn.
async function reportQueued(pi, prompt, context) {
  const deadline = performance.now() + QUEUE_MILLISECONDS;
  while (!context.isIdle() && performance.now() < deadline) {
    if (context.hasPendingMessages()) return send(pi, { type: "queued", prompt }, context);
    await sleep(20);
  }
}

function describeReply(reply) {
  return { stop_reason: reply?.stopReason, error: reply?.errorMessage, text: reply && textOf(reply) };
}

function textOf({ content }) {
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

function send(pi, event, { sessionManager, model }) {
  const file = sessionManager.getSessionFile();
  const payload = JSON.stringify({
    ...event,
    time: new Date(),
    session_id: sessionManager.getSessionId(),
    is_saved: Boolean(file) && existsSync(file),
    name: sessionManager.getSessionName(),
    model: model && `${model.provider}/${model.id}`,
    effort: model?.reasoning ? pi.getThinkingLevel() : undefined,
    context_window: model?.contextWindow || undefined,
  });
  // The first entry is being sent.
  if (outbox.push({ pi, payload }) > MAX_QUEUED) outbox.splice(1, 1);
  if (outbox.length === 1) drain();
}

async function drain() {
  for (; outbox.length; outbox.shift()) {
    try {
      const { pi, payload } = outbox[0];
      const output = await runClient(payload);
      if (output) pi.setSessionName(JSON.parse(output).name);
    } catch {}
  }
}

// The client ends itself within two seconds.
function runClient(payload) {
  return new Promise((resolve, reject) => {
    const [command, ...words] = JSON.parse(readFileSync(new URL("pi-client.json", import.meta.url), "utf8"));
    const child = spawn(command, words, { stdio: ["pipe", "pipe", "ignore"] });
    let output = "";
    child.on("error", reject).on("close", () => resolve(output));
    child.stdout.setEncoding("utf8").on("data", (chunk) => {
      output += chunk;
    });
    child.stdin.on("error", () => {}).end(payload);
  });
}

function ignoreErrors(step) {
  try {
    step();
  } catch {}
}
