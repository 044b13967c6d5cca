/** Holds each session's queue of follow-ups, shows the next one under its terminal, and sends or drops it. */
import "./followUpBar.css";
import { CirclePause, ListEnd, Pencil, X } from "lucide-react";
import { api, bodyOf, byId, type FollowUpQueue, hasModule, type Session, syncedQuery, useAction, without } from "#core";
import { Button, Callout, IconButton, keepFocus, showError, showTypeAheadDialog, useClickGuard } from "#core/ui";
import { CLEAR_AND_SEND, isClearable, showCleared } from "../input/ClearAndSend";
import { isInTurn } from "../sessions/sessions";

export type FollowUp = FollowUpQueue["items"][number];

/** The queues by session id. A session without follow-ups has no entry. */
export const followUps = syncedQuery<Record<string, FollowUpQueue>>(["follow-ups"], {}, async () => {
  const { queues } = hasModule("prompts") ? await bodyOf(api.GET("/api/follow-ups")) : { queues: [] };
  return queues.reduce(withQueue, {});
});

export function withQueue(all: Record<string, FollowUpQueue>, queue: FollowUpQueue): Record<string, FollowUpQueue> {
  return queue.items.length > 0 ? { ...all, [queue.session]: queue } : without(all, queue.session);
}

const HELD_LABELS: Record<NonNullable<FollowUpQueue["held"]>, string> = {
  failed: "Held after an error",
  interrupted: "Held after an interrupt",
  exited: "Held after an exit",
  restarted: "Held after a restart",
  no_turn: "Held: the last one started no turn",
  refused: "Held after a failed send",
  unsure: "Held: perhaps already sent",
};

const OBSTACLE_LABELS: Record<string, string> = {
  draft: "Once its input box is empty",
  no_status: "Once it has a status",
  view_open: "Once its view is closed",
};

function describeQueue({ held, is_giving_way, obstacle }: FollowUpQueue, { status }: Session): string {
  if (held) return HELD_LABELS[held];
  if (obstacle) return OBSTACLE_LABELS[obstacle.code] ?? "Once it is at its prompt";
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

/** Returns the action that gets a stuck queue going again, without interrupting a turn. */
export function resumeAction({ id, status }: Session, { held, obstacle, items: [item] }: FollowUpQueue) {
  const first = item?.id;
  if (!first || status.state === "exited") return null;
  if (isClearable(obstacle?.code)) return { label: CLEAR_AND_SEND, act: () => sendFollowUpNow(id, first, true) };
  if (!held && obstacle?.code !== "no_status") return null;
  return isInTurn(status)
    ? { label: "Send when done", act: () => api.POST("/api/sessions/{id}/follow-ups/release", byId(id)) }
    : { label: "Send now", act: () => sendFollowUpNow(id, first) };
}

export function FollowUps({ session }: { session: Session }) {
  const queue = followUps.use((queues) => queues[session.id]);
  const first = queue?.items[0];
  return first ? <FollowUpBar session={session} queue={queue} first={first} /> : null;
}

/** Flags a stuck queue in the session list, since the user may be nowhere near its node. */
export function HeldFollowUps({ session }: { session: Session }) {
  const queue = followUps.use((queues) => queues[session.id]);
  if (!(queue?.held || queue?.obstacle)) return null;
  const cause = queue.obstacle ? `. ${queue.obstacle.message}` : "";
  const text = queue.held
    ? `Follow-ups: ${describeQueue(queue, session).toLowerCase()}${cause}`
    : explainQueue(queue, session);
  const action = resumeAction(session, queue);
  return (
    <>
      <Callout icon={CirclePause} text={text}>
        <IconButton icon={Pencil} label="Show the follow-ups" onClick={() => openFollowUps(session.id)} />
      </Callout>
      {action && <ResumeButton action={action} meaning={`${queue.items[0]?.id} ${action.label}`} />}
    </>
  );
}

function ResumeButton({ action, meaning }: { action: { label: string; act(): Promise<unknown> }; meaning: string }) {
  return (
    <div className="stall-actions line">
      <Button {...useGuardedButtons(meaning)(action.act)}>{action.label}</Button>
    </div>
  );
}

/** Returns a function that gives a button's props. Unguarded, half of a double click would hit the next follow-up. */
function useGuardedButtons(meaning: string) {
  const { run, isPending } = useAction();
  const isGuarded = useClickGuard(meaning);
  return (act: () => Promise<unknown>) => ({
    "aria-disabled": isGuarded || isPending,
    onMouseDown: keepFocus,
    onClick: () => isGuarded || run(() => act().catch(showError)),
  });
}

function FollowUpBar({ session, queue, first }: { session: Session; queue: FollowUpQueue; first: FollowUp }) {
  const propsFor = useGuardedButtons(first.id);
  const action = resumeAction(session, queue);
  const isStuck = Boolean(queue.held || queue.obstacle);
  const Icon = isStuck ? CirclePause : ListEnd;
  return (
    <section className="follow-ups row nodrag nopan" aria-label="Follow-ups" data-held={isStuck}>
      <button
        type="button"
        className="next line"
        title="Show and edit the follow-ups"
        onMouseDown={keepFocus}
        onClick={() => openFollowUps(session.id)}
      >
        <Icon size={14} />
        <strong className="truncate">{describeQueue(queue, session)}</strong>
        <span className="text truncate">{first.text.slice(0, 300)}</span>
        {queue.items.length > 1 && <span className="muted">+{queue.items.length - 1} more</span>}
      </button>
      {action && (
        <Button title={queue.obstacle?.message} {...propsFor(action.act)}>
          {action.label}
        </Button>
      )}
      <IconButton icon={X} label="Drop this follow-up" {...propsFor(() => dropFollowUp(session.id, first.id))} />
    </section>
  );
}

/** Opens the dialog that sends one prompt to several sessions. Ids of other nodes are ignored. */
export function openBroadcastDialog(ids: string[]): void {
  showTypeAheadDialog(
    import("./BroadcastDialog").then(({ BroadcastDialog }) => (typeAhead) => (
      <BroadcastDialog ids={ids} typeAhead={typeAhead} />
    )),
  );
}

export function openFollowUps(id: string): void {
  showTypeAheadDialog(
    import("./FollowUpsDialog").then(({ FollowUpsDialog }) => (typeAhead) => (
      <FollowUpsDialog id={id} typeAhead={typeAhead} />
    )),
  );
}
