// Reads one conversation, which OpenCode calls a session, from the TUI's state.

const UNTITLED = /^New session - \d{4}-/;
// With these, a reply is not the last of its turn.
const UNFINISHED = [undefined, "tool-calls", "unknown"];

// A subagent is a session with a parent.
export function rootOf(state, id) {
  const parent = state.session.get(id)?.parentID;
  return parent ? rootOf(state, parent) : id;
}

export function describe(state, id) {
  const session = state.session.get(id);
  const replies = state.session.messages(id).filter((each) => each.role === "assistant" && each.time.completed);
  const counted = replies.findLast((each) => each.tokens?.output > 0);
  const model = state.provider.find((each) => each.id === counted?.providerID)?.models[counted.modelID];
  const asked = state.session.messages(id).findLast((each) => each.role === "user")?.model;
  return {
    model: asked && `${asked.providerID}/${asked.modelID}`,
    title: session && !UNTITLED.test(session.title) ? session.title : undefined,
    last_message: replies.length ? textOf(state, replies.at(-1)) : undefined,
    total_tokens: counted && session?.tokens,
    reply_tokens: counted?.tokens,
    context_window: model?.limit?.context || undefined,
  };
}

// False after an interrupt, or a denial that ended the turn.
export function hasFinished(state, id) {
  const last = state.session.messages(id).at(-1);
  if (last?.role !== "assistant" || last.error || UNFINISHED.includes(last.finish)) return false;
  return !state.part(last.id).some((part) => part.type === "tool" && part.state.status === "error");
}

function textOf(state, message) {
  const parts = state.part(message.id).filter((part) => part.type === "text");
  return parts.map((part) => part.text).join("\n");
}
