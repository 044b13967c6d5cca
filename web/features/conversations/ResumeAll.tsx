/** The banner that offers to resume the sessions lost in a reboot. */

import { X } from "lucide-react";
import { create } from "zustand";
import { useShallow } from "zustand/react/shallow";
import { api, bodyOf, useAction } from "../../core/api";
import { counted } from "../../core/format";
import { goToNode } from "../../core/store";
import { IconButton, Problem, ServerText, useClickGuard } from "../../core/ui";
import { useMachineStore } from "../machines/machines";
import { useSessionStore } from "../sessions/sessions";
import { startNewConversation } from "./actions";

/** The sessions that were last tried, and the losses that the user has put aside. A phone unmounts the banner. */
const useBanner = create(() => ({ attempted: [] as string[], dismissed: "" }));

export async function resumeAll(): Promise<void> {
  const { resumed, failures } = await bodyOf(api.POST("/api/resume-all"));
  // One that was started may yet end without its conversation.
  const ids = [...failures.map(({ session }) => session), ...resumed];
  useBanner.setState(({ attempted }) => ({ attempted: [...new Set([...attempted, ...ids])] }));
}

export function ResumeAll() {
  const { attempted, dismissed } = useBanner();
  const offline = useMachineStore().machines.flatMap(({ id, state }) => (state === "online" ? [] : id));
  const lost = useSessionStore(
    useShallow(({ sessions }) =>
      Object.values(sessions).filter((each) => each.lost && !offline.includes(each.machine)),
    ),
  );
  const failed = useSessionStore(
    useShallow(({ sessions }) => attempted.flatMap((id) => sessions[id] ?? []).filter((each) => each.resume_problem)),
  );
  const { run, isPending, problem } = useAction();
  const isGuarded = useClickGuard(failed.map(({ id }) => id).join());
  const losses = lost.map(({ id, status }) => `${id} ${status.since}`).join();
  if (failed.length === 0 && !isPending && (lost.length === 0 || losses === dismissed)) return null;
  const count = (sessions: unknown[]) => counted(sessions.length, "session");
  return (
    <section className="resume-all" aria-label="Stopped sessions">
      <header>
        <p role="status">
          {failed.length > 0
            ? `${count(failed)} could not be resumed.`
            : `${count(lost)} ended when the machine or the PTY host stopped.`}
        </p>
        <IconButton icon={X} label="Dismiss" onClick={() => useBanner.setState({ attempted: [], dismissed: losses })} />
      </header>
      {failed.map((session) => (
        <div key={session.id} className="failure">
          <button type="button" className="title truncate" onClick={() => goToNode(session.id)}>
            {session.title}
          </button>
          <p className="problem">
            <ServerText text={session.resume_problem ?? ""} />
          </p>
          {session.can_resume && (
            <button
              type="button"
              className="button"
              aria-disabled={isGuarded}
              onClick={() => isGuarded || startNewConversation(session.id)}
            >
              Start a new conversation
            </button>
          )}
        </div>
      ))}
      <Problem text={problem} />
      {(lost.length > 0 || isPending) && (
        <button type="button" className="button primary" aria-disabled={isPending} onClick={() => run(resumeAll)}>
          {isPending ? "Resuming…" : "Resume all"}
        </button>
      )}
    </section>
  );
}
