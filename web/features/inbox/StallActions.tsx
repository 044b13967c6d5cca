/** The ways to deal with a session that was lost or could not be resumed. */
import { api, byId, revealNode, type Session } from "#core";
import { Button, keepFocus, ServerParagraph, showError, useClickGuard } from "#core/ui";
import { needsFolder, Remedy, restartSession, useProgress } from "../conversations/actions";

export const hasStopped = ({ stall }: Session) => stall === "lost" || stall === "resume_failed";

export const leaveStopped = (id: string) => api.POST("/api/sessions/{id}/dismiss", byId(id)).catch(showError);

export function StallActions({ session }: { session: Session }) {
  const { id, stall, can_resume, resume_problem } = session;
  const isMoved = needsFolder(session);
  const progress = useProgress((all) => all[id]);
  // The row below takes this one's place, and would get the second half of a double click.
  const isGuarded = useClickGuard(`${id} ${stall}`) || progress !== undefined;
  const propsFor = (act: () => unknown) => ({
    "aria-disabled": isGuarded,
    onMouseDown: keepFocus,
    onClick: () => isGuarded || act(),
  });

  function resume() {
    revealNode(id); // Its terminal gets the keyboard, so it must be in view.
    restartSession(session);
  }

  return (
    <>
      {resume_problem && <ServerParagraph className="problem stall-problem" text={resume_problem} />}
      <div className="stall-actions line">
        {(isMoved || (resume_problem && can_resume)) && <Remedy session={session} isGuarded={isGuarded} />}
        {!isMoved && <Button {...propsFor(resume)}>{progress ?? (can_resume ? "Resume" : "Restart")}</Button>}
        <Button {...propsFor(() => leaveStopped(id))}>Leave it stopped</Button>
      </div>
    </>
  );
}
