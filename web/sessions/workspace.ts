import type { Placement, ServerMessage, Session } from "../api/types";

/** What the server holds, as this tab last heard it. */
export interface Workspace {
  sessions: Record<string, Session>;
  placements: Record<string, Placement>;
}

export function applyMessage(workspace: Workspace, message: ServerMessage): Workspace {
  const { sessions, placements } = workspace;
  switch (message.type) {
    case "hello":
      return { sessions: keyById(message.sessions), placements: keyById(message.nodes) };
    case "session":
      return { sessions: { ...sessions, [message.session.id]: message.session }, placements };
    case "node":
      return { sessions, placements: { ...placements, [message.node.id]: message.node } };
    case "removed":
      return { sessions: without(sessions, message.session), placements: without(placements, message.session) };
    default:
      return workspace;
  }
}

function keyById<Item extends { id: string }>(items: Item[]): Record<string, Item> {
  return Object.fromEntries(items.map((item) => [item.id, item]));
}

function without<Item>(items: Record<string, Item>, id: string): Record<string, Item> {
  const { [id]: _, ...rest } = items;
  return rest;
}
