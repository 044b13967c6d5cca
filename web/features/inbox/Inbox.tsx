/** The inbox: a card for each session that needs you, with its request. */
import { Check } from "lucide-react";
import { type MouseEvent, memo, useLayoutEffect } from "react";
import { api, byId, goToNode, type Session, SlotItems, sessionRowItems, useFocus } from "#core";
import { checkForMoves, IconButton, keepFocus, showError, useIsPhone, WithContextMenu, watchForMoves } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { projectLabel, useProjectStore } from "../projects/projects";
import { SessionFolder, sessionMenuItems } from "../sessions/SessionHeader";
import { needsYou, useSessionStore } from "../sessions/sessions";
import { StatusButton, StatusSummary } from "../status/StatusBadge";
import { UsageMeter } from "../status/UsageMeter";
import { useTaskOfSession } from "../tasks/tasks";
import { goToNextWaiting, orderInbox } from "./order";
import { usePinnedRows } from "./pinning";
import { RequestPanel } from "./RequestPanel";
import { hasStopped, StallActions } from "./StallActions";

export function Inbox() {
  const { sessions } = useSessionStore();
  const { pinned, handlers } = usePinnedRows();
  const entries = orderInbox(Object.values(sessions), [...pinned.keys()]);
  const count = Object.values(sessions).filter(needsYou).length;
  useLayoutEffect(checkForMoves);
  return (
    <section className="inbox column" aria-label="Needs you">
      <header data-urgent={count > 0}>
        <h2 className="line overline">
          Needs you <span className="count">{count}</span>
        </h2>
        {count > 0 && (
          <button
            type="button"
            className="ghost"
            title="Go to the session that has waited longest"
            onMouseDown={keepFocus}
            onClick={goToNextWaiting}
          >
            Next <kbd>Ctrl+Shift+Space</kbd>
          </button>
        )}
      </header>
      <div ref={watchForMoves} className="inbox-cards" {...handlers}>
        {entries.map((id, index) => (
          <div
            key={id}
            className="stack"
            ref={watchForMoves}
            data-entry={id}
            // The card under the pointer may grow, since that moves only what is below.
            style={index === pinned.size - 1 ? { minHeight: pinned.get(id) } : { height: pinned.get(id) }}
          >
            {sessions[id] && <InboxCard session={sessions[id]} />}
          </div>
        ))}
      </div>
    </section>
  );
}

const InboxCard = memo(function InboxCard({ session }: { session: Session }) {
  const { id, title, status, stall } = session;
  const isActive = useFocus(({ active }) => active === id);
  const isUrgent = needsYou(session);
  // Beside a canvas, the session's node has these.
  const identity = useIsPhone() && isUrgent && { "data-session-id": id, "data-state": status.state };
  const task = useTaskOfSession(id);
  // A task's title says more than its agent's, which may be just a name and a number.
  const heading = task?.attempts.some((attempt) => attempt.session === id) ? task.title : title;
  const project = useProjectStore(({ projects }) =>
    projects.length > 1 ? projects.find((each) => each.id === session.project) : undefined,
  );
  const dismiss = () => api.POST("/api/sessions/{id}/seen", byId(id)).catch(showError);
  return (
    // biome-ignore lint/a11y: it only widens the target of the title's button
    <div
      className={`session-row inbox-card compact stack tone-${status.state}`}
      aria-current={isActive}
      data-urgent={isUrgent}
      onClick={(event) => isBackgroundClick(event) && goToNode(id)}
      {...identity}
    >
      {/* The request keeps the browser's own menu, for copying and pasting. */}
      <WithContextMenu items={() => sessionMenuItems(session)}>
        <div className="stack">
          <div className="line">
            <AgentIcon id={session.agent} machine={session.machine} />
            <button type="button" className="open title truncate" title={heading} onClick={() => goToNode(id)}>
              {heading}
            </button>
            {status.unread && <span className="unread" role="img" aria-label="Unread" />}
            {status.unread && !status.request ? (
              <IconButton icon={Check} label="Mark as seen" onMouseDown={keepFocus} onClick={dismiss} />
            ) : (
              <UsageMeter usage={session.usage} isBrief />
            )}
          </div>
          <div className="line">
            {project && <span className="project-tag truncate">{projectLabel(project)}</span>}
            <span className="whereabouts line">
              {heading !== title ? (
                <span className="attempt hint truncate" title={title}>
                  {title}
                </span>
              ) : (
                <SessionFolder session={session} />
              )}
            </span>
            {/* Tab skips this, to go from session to session. The header's badge is reachable instead. */}
            <StatusButton session={session} tabIndex={-1} />
          </div>
        </div>
      </WithContextMenu>
      {status.request ? (
        <RequestPanel key={status.request.id} session={session} request={status.request} />
      ) : (
        stall !== "resume_failed" && <StatusSummary session={session} />
      )}
      {hasStopped(session) && <StallActions session={session} />}
      {isUrgent && <SlotItems slot={sessionRowItems} session={session} />}
    </div>
  );
});

/** Tests for a click on the card itself. The second click of a double click on Allow lands there too. */
function isBackgroundClick({ target, detail: clicks }: MouseEvent): boolean {
  return clicks < 2 && target instanceof Element && !target.closest('button, pre, [data-answerable="true"]');
}
