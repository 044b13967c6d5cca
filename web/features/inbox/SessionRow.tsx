/** One session in the list, with its status and any open request or stall. */
import { Check } from "lucide-react";
import { type MouseEvent, memo } from "react";
import { api, byId, goToNode, type Session, SlotItems, sessionRowItems, useFocus } from "#core";
import { IconButton, keepFocus, showError } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { SessionFolder } from "../sessions/SessionHeader";
import { needsYou } from "../sessions/sessions";
import { StatusButton, StatusSummary } from "../status/StatusBadge";
import { UsageMeter } from "../status/UsageMeter";
import { RequestPanel } from "./RequestPanel";
import { hasStopped, StallActions } from "./StallActions";

interface Props {
  session: Session;
  /** Whether it carries `data-session-id` and `data-state`. Beside a canvas, the nodes do. */
  identified: boolean;
  /** Set when the row is not listed under its project. */
  projectName?: string;
}

export const SessionRow = memo(function SessionRow({ session, identified, projectName }: Props) {
  const { id, title, status, stall } = session;
  const isActive = useFocus(({ active }) => active === id);
  const dismiss = () => api.POST("/api/sessions/{id}/seen", byId(id)).catch(showError);
  return (
    // biome-ignore lint/a11y: it only widens the target of the title's button
    <div
      className={`session-row compact stack tone-${status.state}`}
      aria-current={isActive}
      data-urgent={needsYou(session)}
      onClick={(event) => isBackgroundClick(event) && goToNode(id)}
      {...(identified && { "data-session-id": id, "data-state": status.state })}
    >
      <div className="line">
        <AgentIcon id={session.agent} machine={session.machine} />
        <button type="button" className="open title truncate" title={title} onClick={() => goToNode(id)}>
          {title}
        </button>
        {status.unread && <span className="unread" role="img" aria-label="Unread" />}
        {status.unread && !status.request ? (
          <IconButton icon={Check} label="Mark as seen" onMouseDown={keepFocus} onClick={dismiss} />
        ) : (
          <UsageMeter usage={session.usage} isBrief />
        )}
      </div>
      <div className="line">
        {projectName && <span className="project-tag truncate">{projectName}</span>}
        <SessionFolder session={session} />
        {/* Tab skips this, to go from session to session. The header's badge is reachable instead. */}
        <StatusButton session={session} tabIndex={-1} />
      </div>
      {status.request ? (
        <RequestPanel key={status.request.id} session={session} request={status.request} />
      ) : (
        stall !== "resume_failed" && <StatusSummary session={session} />
      )}
      {hasStopped(session) && <StallActions session={session} />}
      <SlotItems slot={sessionRowItems} session={session} />
    </div>
  );
});

/** Tests for a click on the row itself. The second click of a double click on Allow lands there too. */
function isBackgroundClick({ target, detail: clicks }: MouseEvent): boolean {
  return clicks < 2 && target instanceof Element && !target.closest('button, pre, [data-answerable="true"]');
}
