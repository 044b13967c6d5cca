// Watches the conversation that OpenCode shows, and reports each change.

import { describe, hasFinished, rootOf } from "./conversation.js";

const MAX_FAILURES = 32;
// No event says that a prompt was refused before its turn.
const FIRST_TURN_MILLISECONDS = 20_000;

export class Watcher {
  #api;
  #sender;
  // The visible conversation. It is null at the empty prompt, and undefined during start-up.
  #shown;
  #hasStarted = false;
  #isBusy = false;
  #isRetrying = false;
  // A conversation whose first prompt has been sent. Just after start-up, its turn may take seconds to begin.
  #created;
  #about = "";
  #failures = new Map();
  #busySessions = new Set();
  #calls = new Set();
  #subagents = new Map();
  #requests = new Map();

  constructor(api, sender) {
    this.#api = api;
    this.#sender = sender;
  }

  // Nothing is reported before this.
  start() {
    this.#hasStarted = true;
  }

  handleEvent({ type, properties: { sessionID, status, error, part, info } }) {
    if (["session.status", "session.error"].includes(type) && sessionID === this.#created?.id)
      this.#created = undefined;
    if (type === "session.created" && this.#hasStarted && this.#api.route.current.name === "home" && !info.parentID) {
      this.#created = { id: info.id, until: performance.now() + FIRST_TURN_MILLISECONDS };
    } else if (type === "session.status" && status.type === "idle") {
      this.#busySessions.delete(sessionID);
    } else if (type === "session.status") {
      this.#busySessions.add(sessionID);
      this.#failures.delete(sessionID); // It goes on, as after compacting a context that overflowed.
      if (status.type === "retry" && sessionID === this.#shown) {
        this.#isRetrying = true;
        this.#send("retrying", { message: status.message, attempt: status.attempt });
      }
    } else if (type === "session.error" && error && error.name !== "MessageAbortedError") {
      this.#failures.set(sessionID, error.data?.message || error.name);
      if (this.#failures.size > MAX_FAILURES) this.#failures.delete(this.#failures.keys().next().value);
    } else if (type === "message.part.updated") {
      if (this.#isRetrying && part.sessionID === this.#shown) {
        this.#isRetrying = false;
        this.#send("answering");
      }
      return this.#noteCall(part);
    }
    this.poll();
  }

  poll() {
    const { state, route } = this.#api;
    if (!(this.#hasStarted && state.ready)) return;
    const { name, params } = route.current;
    const visible = name === "home" ? null : this.#knownRootOf(params?.sessionID);
    if (visible !== undefined && visible !== this.#shown) this.#show(visible);
    if (this.#shown === undefined) return;
    const family = [...this.#busySessions].filter((id) => rootOf(state, id) === this.#shown);
    const isBusy =
      family.includes(this.#shown) || (this.#created?.id === this.#shown && performance.now() < this.#created.until);
    if (isBusy && !this.#isBusy) this.#send("prompted");
    this.#followSubagents(family.filter((id) => id !== this.#shown));
    this.#followRequests(family);
    if (!isBusy) this.#endTurn();
    this.#isBusy = isBusy;
    if (this.#shown && JSON.stringify(describe(state, this.#shown)) !== this.#about) this.#send("described");
  }

  #knownRootOf(id) {
    const { state } = this.#api;
    return id === this.#created?.id ? id : state.session.get(id) && rootOf(state, id);
  }

  #show(id) {
    const name = this.#shown ? "switched" : "ready";
    this.#shown = id;
    this.#isBusy = false;
    this.#send(name);
  }

  #endTurn() {
    const id = this.#shown;
    if (this.#failures.has(id)) this.#send("failed", { message: this.#failures.get(id) });
    else if (this.#isBusy) this.#send(hasFinished(this.#api.state, id) ? "finished" : "interrupted");
    this.#failures.delete(id);
    this.#calls.clear();
  }

  // A running tool's part is updated with each piece of its output.
  #noteCall({ type, id, sessionID, tool, state }) {
    if (type !== "tool" || state.status !== "running" || sessionID !== this.#shown) return;
    if (this.#isBusy && !this.#calls.has(id)) this.#send("called", { tool, input: state.input });
    this.#calls.add(id);
  }

  #followSubagents(ids) {
    this.#closeAllBut(ids, this.#subagents);
    for (const id of ids.filter((each) => !this.#subagents.has(each))) {
      this.#subagents.set(id, null);
      this.#send("delegated", { key: id, message: this.#api.state.session.get(id).title });
    }
  }

  // OpenCode's state holds only requests with a dialog, not auto-approved ones.
  #followRequests(sessions) {
    const { session, provider } = this.#api.state;
    const open = sessions.flatMap((id) => [
      ...session.permission(id).map((request) => ["permission", this.#withCall(request)]),
      ...session.question(id).map((request) => ["question", request]),
    ]);
    if (!provider.length) open.push(["login", { id: "login" }]);
    this.#closeAllBut(
      open.map(([, request]) => request.id),
      this.#requests,
    );
    // A request can come before its call's arguments. It is then resent with them, and only then is answerable.
    const isNew = ({ id, incomplete }) => !this.#requests.has(id) || (!incomplete && !this.#requests.get(id));
    for (const [kind, request] of open.filter(([, each]) => isNew(each))) {
      const waiting = request.incomplete ? null : new AbortController();
      this.#requests.set(request.id, waiting);
      this.#send(kind, { key: request.id, [kind]: request }, async (event) => {
        const answer = kind !== "login" && waiting && (await this.#sender.awaitAnswer(event, waiting.signal));
        if (answer) await this.#api.client[kind][answer.method]({ requestID: request.id, ...answer.arguments });
      });
    }
  }

  // Adds the call's arguments, such as a command's folder. An edit has its diff instead.
  #withCall(request) {
    const { part, path } = this.#api.state;
    const { messageID, callID } = request.tool ?? {};
    const found = messageID && !request.metadata?.diff && part(messageID).find((each) => each.callID === callID);
    const call = found ? { tool: found.tool, input: found.state.input } : undefined;
    return { ...request, call, folder: path.directory, incomplete: found?.state?.status === "pending" };
  }

  #closeAllBut(keys, known) {
    for (const [key, waiting] of [...known].filter(([each]) => !keys.includes(each))) {
      known.delete(key);
      waiting?.abort();
      this.#send("closed", { key });
    }
  }

  #send(name, fields, then) {
    const sessionID = this.#shown;
    const about = sessionID ? describe(this.#api.state, sessionID) : {};
    this.#about = JSON.stringify(about);
    this.#sender.send({ name, session: sessionID, ...about, ...fields }, (event, output) =>
      output?.title ? this.#api.client.session.update({ sessionID, title: output.title }) : then?.(event),
    );
  }
}
