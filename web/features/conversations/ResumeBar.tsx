/** The controls that resume or restart one stopped session. */

import { CircleAlert, CircleParking, Play, RotateCw } from "lucide-react";
import type { Session } from "../../core/api";
import { ServerText } from "../../core/ui";
import { restartSession, startNewConversation, useProgress } from "./actions";

/** Why a session stands still, when it is parked or could not be resumed, and the ways on. */
export function ResumeBar({ session }: { session: Session }) {
  const failure = session.resume_problem;
  if (failure) {
    return (
      <div className="resume-bar" role="alert">
        <CircleAlert size={16} className="problem" />
        <p>
          <ServerText text={failure} />
        </p>
        <button type="button" className="button" onClick={() => startNewConversation(session.id)}>
          Start a new conversation
        </button>
      </div>
    );
  }
  if (!session.parked) return null;
  return (
    <div className="resume-bar">
      <CircleParking size={16} />
      <p>
        <strong>Parked.</strong> It uses no memory, and its conversation is kept.
      </p>
      <button type="button" className="button primary" onClick={() => restartSession(session)}>
        Resume
      </button>
    </div>
  );
}

/** For a header: what is being done to the session, or else the button that starts an exited one. */
export function RestartButton({ session }: { session: Session }) {
  const progress = useProgress((all) => all[session.id]);
  const failure = session.resume_problem;
  if (progress) return <output className="hint progress">{progress}</output>;
  if (session.status.state !== "exited" || (session.parked && !failure)) return null;
  return (
    <button type="button" className="button nodrag" onClick={() => restartSession(session)}>
      {session.can_resume ? <Play size={12} /> : <RotateCw size={12} />}
      {session.can_resume ? "Resume" : "Restart"}
    </button>
  );
}
