// Sends events to Termyard through its hook client, without blocking OpenCode or throwing into it.

import { spawn } from "node:child_process";

// The newest events decide the status, so the oldest go.
const MAX_QUEUED = 200;
// If the last event is further ahead than this, the clock has been set back.
const MAX_LEAD_MILLISECONDS = 100;

export class HookSender {
  #client;
  #queue = [];
  #isSending = false;
  #lastTime = 0;

  constructor(client) {
    this.#client = client;
  }

  // Queues an event. `then` gets the event as sent, and the client's output.
  send(event, then) {
    // Times are unique, so that a request is always older than its end.
    const now = Date.now();
    this.#lastTime = this.#lastTime < now || this.#lastTime > now + MAX_LEAD_MILLISECONDS ? now : this.#lastTime + 1;
    this.#queue.push({ event: { ...event, time: this.#lastTime }, then });
    if (this.#queue.length > MAX_QUEUED) this.#queue.shift();
    if (!this.#isSending) this.#drain();
  }

  // Waits, outside the queue, for the user's answer to a request that has been sent.
  awaitAnswer(event, signal) {
    return this.#run({ ...event, waits: true }, ["--wait"], signal);
  }

  async #drain() {
    this.#isSending = true;
    while (this.#queue.length) {
      const { event, then } = this.#queue.shift();
      const output = await this.#run(event, []);
      Promise.resolve()
        .then(() => then(event, output))
        .catch(() => {});
    }
    this.#isSending = false;
  }

  #run(event, flags, signal) {
    const [command, ...words] = this.#client;
    return new Promise((resolve, reject) => {
      const child = spawn(command, [...words, ...flags], { stdio: ["pipe", "pipe", "ignore"], signal });
      let output = "";
      child.on("error", reject).on("close", () => resolve(output));
      child.stdout.setEncoding("utf8").on("data", (chunk) => {
        output += chunk;
      });
      child.stdin.on("error", () => {}).end(JSON.stringify(event));
    })
      .then(JSON.parse)
      .catch(() => undefined);
  }
}
