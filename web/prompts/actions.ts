import { api, bodyOf, byId } from "../api/client";
import type { Session } from "../api/types";
import { isInTurn } from "../sessions/urgency";
import { CLEAR_AND_SEND, isClearable, showCleared } from "./ClearAndSend";
import type { Queue } from "./store";

const HOLDS: Record<NonNullable<Queue["held"]>, string> = {
  failed: "Held after an error",
  interrupted: "Held after an interrupt",
  exited: "Held after an exit",
  restarted: "Held after a restart",
  no_turn: "Held: the last began no turn",
  refused: "Held after a failed send",
  unsure: "Held: perhaps already sent",
};

const OBSTACLES: Record<string, string> = { draft: "Once its draft is gone", view_open: "Once its view is closed" };

export function describe({ held, is_giving_way, obstacle }: Queue, { status }: Session): string {
  if (held) return HOLDS[held];
  if (obstacle) return OBSTACLES[obstacle.code] ?? "Once it is at its prompt";
  if (is_giving_way) return "When you pause typing";
  return status.state === "unknown" ? "Once it has a status" : "When done";
}

export function explain(queue: Queue, session: Session): string {
  const sentences = [
    queue.held ? `${describe(queue, session)}.` : "A follow-up is waiting.",
    queue.obstacle?.message,
    queue.held && "None is sent until you say so.",
  ];
  return sentences.filter(Boolean).join(" ");
}

export const byFollowUp = (id: string, follow_up: string) => ({ params: { path: { id, follow_up } } });

export function drop(session: string, id: string) {
  return api.DELETE("/api/sessions/{id}/follow-ups/{follow_up}", byFollowUp(session, id));
}

export async function sendNow(session: string, id: string, clear = false): Promise<unknown> {
  const options = { ...byFollowUp(session, id), body: { clear } };
  return bodyOf(api.POST("/api/sessions/{id}/follow-ups/{follow_up}/send", options)).then(showCleared);
}

/** What gets a stuck queue going again, without cutting into a turn. */
export function wayOn({ id, status }: Session, { held, obstacle, items: [item] }: Queue) {
  const first = item?.id;
  if (!first || status.state === "exited") return null;
  if (isClearable(obstacle?.code)) return { label: CLEAR_AND_SEND, act: () => sendNow(id, first, true) };
  if (!held) return null;
  return isInTurn(status)
    ? { label: "Send when done", act: () => api.POST("/api/sessions/{id}/follow-ups/release", byId(id)) }
    : { label: "Send now", act: () => sendNow(id, first) };
}
