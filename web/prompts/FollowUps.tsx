import "./follow-ups.css";
import { CirclePause, ListEnd, Pencil, X } from "lucide-react";
import type { Session } from "../api/types";
import { useGuard } from "../inbox/guard";
import { IconButton } from "../ui/IconButton";
import { keepFocus } from "../ui/keepFocus";
import { Note } from "../ui/Note";
import { showError } from "../ui/notices";
import { useAction } from "../ui/useAction";
import { describe, drop, explain, wayOn } from "./actions";
import { openFollowUps } from "./promptMany";
import { type Queue, useFollowUps } from "./store";

/** One line under a terminal: the next follow-up, and what it waits for. */
export function FollowUps({ session }: { session: Session }) {
  const queue = useFollowUps((queues) => queues[session.id]);
  const first = queue?.items[0];
  return first ? <Strip session={session} queue={queue} first={first} /> : null;
}

/** A stuck queue waits for the user, who may be nowhere near its node. */
export function HeldNote({ session }: { session: Session }) {
  const queue = useFollowUps((queues) => queues[session.id]);
  if (!(queue?.held || queue?.obstacle)) return null;
  const cause = queue.obstacle ? `. ${queue.obstacle.message}` : "";
  const text = queue.held ? `Follow-ups: ${describe(queue, session).toLowerCase()}${cause}` : explain(queue, session);
  return (
    <Note icon={CirclePause} text={text}>
      <IconButton icon={Pencil} label="Show the follow-ups" onClick={() => openFollowUps(session.id)} />
    </Note>
  );
}

function Strip({ session, queue, first }: { session: Session; queue: Queue; first: Queue["items"][number] }) {
  const { run, isPending } = useAction();
  // The second half of a double click would drop the next one.
  const isGuarded = useGuard(first.id);
  const propsFor = (act: () => Promise<unknown>) => ({
    "aria-disabled": isGuarded || isPending,
    onMouseDown: keepFocus,
    onClick: () => isGuarded || run(() => act().catch(showError)),
  });
  const way = wayOn(session, queue);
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
        <strong className="truncate">{describe(queue, session)}</strong>
        <span className="text truncate">{first.text.slice(0, 300)}</span>
        {queue.items.length > 1 && <span className="muted">+{queue.items.length - 1} more</span>}
      </button>
      {way && (
        <button type="button" className="button" title={queue.obstacle?.message} {...propsFor(way.act)}>
          {way.label}
        </button>
      )}
      <IconButton icon={X} label="Drop this follow-up" {...propsFor(() => drop(session.id, first.id))} />
    </section>
  );
}
