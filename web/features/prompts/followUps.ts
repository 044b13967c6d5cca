/** Holds each session's queue of follow-ups, describes it, and sends or drops its items. */
import { api, bodyOf, byId, type FollowUpQueue, type Session, syncedQuery } from "../../core/api";
import { without } from "../../core/collections";
import { hasModule } from "../../core/store";
import { CLEAR_AND_SEND, isClearable, showCleared } from "../input/ClearAndSend";
import { isInTurn } from "../sessions/sessions";

/** The queues by session id. A session without follow-ups has no entry. */
export const followUps = syncedQuery<Record<string, FollowUpQueue>>(["follow-ups"], {}, async () => {
  const { queues } = hasModule("prompts") ? await bodyOf(api.GET("/api/follow-ups")) : { queues: [] };
  return queues.reduce(withQueue, {});
});

export function withQueue(all: Record<string, FollowUpQueue>, queue: FollowUpQueue): Record<string, FollowUpQueue> {
  return queue.items.length > 0 ? { ...all, [queue.session]: queue } : without(all, queue.session);
}

const HOLDS: Record<NonNullable<FollowUpQueue["held"]>, string> = {
  failed: "Held after an error",
  interrupted: "Held after an interrupt",
  exited: "Held after an exit",
  restarted: "Held after a restart",
  no_turn: "Held: the last one started no turn",
  refused: "Held after a failed send",
  unsure: "Held: perhaps already sent",
};

const OBSTACLES: Record<string, string> = {
  draft: "Once its input box is empty",
  view_open: "Once its view is closed",
};

export function describeQueue({ held, is_giving_way, obstacle }: FollowUpQueue, { status }: Session): string {
  if (held) return HOLDS[held];
  if (obstacle) return OBSTACLES[obstacle.code] ?? "Once it is at its prompt";
  if (is_giving_way) return "When you pause typing";
  return status.state === "unknown" ? "Once it has a status" : "When done";
}

export function explainQueue(queue: FollowUpQueue, session: Session): string {
  const sentences = [
    queue.held ? `${describeQueue(queue, session)}.` : "A follow-up is waiting.",
    queue.obstacle?.message,
    queue.held && "None is sent until you say so.",
  ];
  return sentences.filter(Boolean).join(" ");
}

export const byFollowUp = (id: string, follow_up: string) => ({ params: { path: { id, follow_up } } });

export function dropFollowUp(session: string, id: string) {
  return api.DELETE("/api/sessions/{id}/follow-ups/{follow_up}", byFollowUp(session, id));
}

export async function sendFollowUpNow(session: string, id: string, clear = false): Promise<unknown> {
  const options = { ...byFollowUp(session, id), body: { clear } };
  return bodyOf(api.POST("/api/sessions/{id}/follow-ups/{follow_up}/send", options)).then(showCleared);
}

/** What gets a stuck queue going again, without cutting into a turn. */
export function resumeAction({ id, status }: Session, { held, obstacle, items: [item] }: FollowUpQueue) {
  const first = item?.id;
  if (!first || status.state === "exited") return null;
  if (isClearable(obstacle?.code)) return { label: CLEAR_AND_SEND, act: () => sendFollowUpNow(id, first, true) };
  if (!held) return null;
  return isInTurn(status)
    ? { label: "Send when done", act: () => api.POST("/api/sessions/{id}/follow-ups/release", byId(id)) }
    : { label: "Send now", act: () => sendFollowUpNow(id, first) };
}
