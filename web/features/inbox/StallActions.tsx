/** The ways to deal with a session that was lost or could not be resumed. */
import { api, byId, type Session } from "#core";
import { Button, keepFocus, ServerParagraph, showError, useClickGuard } from "#core/ui";
import { restartSession, startNewConversation } from "../conversations/actions";

export const hasStopped = ({ stall }: Session) => stall === "lost" || stall === "resume_failed";

export const leaveStopped = (id: string) => api.POST("/api/sessions/{id}/dismiss", byId(id)).catch(showError);

export function StallActions({ session }: { session: Session }) {
  const { id, stall, can_resume, resume_problem } = session;
  // The row below takes this one's place, and would get the second half of a double click.
  const isGuarded = useClickGuard(`${id} ${stall}`);
  const propsFor = (act: () => unknown) => ({
    "aria-disabled": isGuarded,
    onMouseDown: keepFocus,
    onClick: () => isGuarded || act(),
  });
  return (
    <>
      {resume_problem && <ServerParagraph className="problem stall-problem" text={resume_problem} />}
      <div className="stall-actions line">
        <Button {...propsFor(() => restartSession(session))}>{can_resume ? "Resume" : "Restart"}</Button>
        {resume_problem && can_resume && (
          <Button {...propsFor(() => startNewConversation(session))}>New conversation</Button>
        )}
        <Button {...propsFor(() => leaveStopped(id))}>Leave it stopped</Button>
      </div>
    </>
  );
}
