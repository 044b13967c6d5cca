/** Shows a session's next follow-up, and opens this feature's dialogs. */
import "./followUpBar.css";
import { CirclePause, ListEnd, Pencil, X } from "lucide-react";
import { type FollowUpQueue, type Session, useAction } from "../../core/api";
import { Callout, IconButton, keepFocus, showError, showTypeAheadDialog, useClickGuard } from "../../core/ui";
import { describeQueue, dropFollowUp, explainQueue, followUps, resumeAction } from "./followUps";

/** One line under a terminal: the next follow-up, and what it waits for. */
export function FollowUps({ session }: { session: Session }) {
  const queue = followUps.use((queues) => queues[session.id]);
  const first = queue?.items[0];
  return first ? <FollowUpBar session={session} queue={queue} first={first} /> : null;
}

/** A stuck queue waits for the user, who may be nowhere near its node. */
export function HeldFollowUps({ session }: { session: Session }) {
  const queue = followUps.use((queues) => queues[session.id]);
  if (!(queue?.held || queue?.obstacle)) return null;
  const cause = queue.obstacle ? `. ${queue.obstacle.message}` : "";
  const text = queue.held
    ? `Follow-ups: ${describeQueue(queue, session).toLowerCase()}${cause}`
    : explainQueue(queue, session);
  return (
    <Callout icon={CirclePause} text={text}>
      <IconButton icon={Pencil} label="Show the follow-ups" onClick={() => openFollowUps(session.id)} />
    </Callout>
  );
}

function FollowUpBar({
  session,
  queue,
  first,
}: {
  session: Session;
  queue: FollowUpQueue;
  first: FollowUpQueue["items"][number];
}) {
  const { run, isPending } = useAction();
  // The second half of a double click would drop the next one.
  const isGuarded = useClickGuard(first.id);
  const propsFor = (act: () => Promise<unknown>) => ({
    "aria-disabled": isGuarded || isPending,
    onMouseDown: keepFocus,
    onClick: () => isGuarded || run(() => act().catch(showError)),
  });
  const action = resumeAction(session, queue);
  const isStuck = Boolean(queue.held || queue.obstacle);
  const Icon = isStuck ? CirclePause : ListEnd;
  return (
    <section className="follow-ups nodrag nopan" aria-label="Follow-ups" data-held={isStuck}>
      <button
        type="button"
        className="next"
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
        <button type="button" className="button" title={queue.obstacle?.message} {...propsFor(action.act)}>
          {action.label}
        </button>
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
