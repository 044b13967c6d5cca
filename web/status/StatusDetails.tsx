import "./details.css";
import { Popover } from "radix-ui";
import { useEffect, useState } from "react";
import { api, byId } from "../api/client";
import type { Session } from "../api/types";
import { describeMode } from "../sessions/mode";
import { useSession } from "../sessions/store";
import { useFocusReturn } from "../sessions/useFocusReturn";
import { Problem } from "../ui/Message";
import { closeOnDemand } from "../ui/OnDemand";
import { useAction } from "../ui/useAction";
import { Subagents, Warning } from "./Notes";
import { StatusBadge } from "./StatusBadge";
import { Timeline } from "./Timeline";
import { describeContext, describeSource, describeTotals } from "./wording";

export function StatusDetails({ id, badge }: { id: string; badge: HTMLElement }) {
  const session = useSession(id);
  const focusReturn = useFocusReturn();
  // It stays where it opened, though the badge's row may move on.
  const [anchor] = useState(() => {
    const box = badge.getBoundingClientRect();
    return { current: { getBoundingClientRect: () => box } };
  });
  useEffect(() => (session ? undefined : closeOnDemand()), [session]);
  useEffect(() => {
    badge.ariaExpanded = "true";
    return () => badge.removeAttribute("aria-expanded");
  }, [badge]);

  function onOpenAutoFocus(event: Event) {
    focusReturn.onOpenAutoFocus();
    // Not its only button, where a stray Enter would clear the status.
    event.preventDefault();
    (event.target as HTMLElement).focus();
  }

  return (
    <Popover.Root open onOpenChange={closeOnDemand}>
      <Popover.Anchor virtualRef={anchor} />
      <Popover.Content
        className="status-details popup"
        aria-label="Status"
        align="end"
        sideOffset={6}
        collisionPadding={8}
        onInteractOutside={(event) => badge.contains(event.target as Node) && event.preventDefault()}
        onOpenAutoFocus={onOpenAutoFocus}
        onCloseAutoFocus={focusReturn.onCloseAutoFocus}
      >
        {session && <Facts session={session} />}
      </Popover.Content>
    </Popover.Root>
  );
}

function Facts({ session }: { session: Session }) {
  const { id, status, usage, last_message } = session;
  const { run, isPending, problem } = useAction();
  const mode = describeMode(session);
  return (
    <>
      <header>
        <StatusBadge session={session} />
        {status.state !== "exited" && status.source !== "tool" && (
          <button
            type="button"
            className="button"
            title="Set a wrong status aside, until the next signal"
            onClick={() => run(() => api.DELETE("/api/sessions/{id}/status", byId(id)))}
          >
            {isPending ? "Clearing…" : "Clear status"}
          </button>
        )}
      </header>
      <Problem text={problem} />
      <Warning session={session} />
      <dl>
        <dt>Reason</dt>
        <dd>{status.reason}</dd>
        <dt>Source</dt>
        <dd>
          {status.guess ? "A guess from" : "From"} {describeSource(status.source)}
        </dd>
        {last_message && last_message !== status.reason && (
          <>
            <dt>Last said</dt>
            <dd>{last_message}</dd>
          </>
        )}
        {mode && (
          <>
            <dt>Permissions</dt>
            <dd>{mode}</dd>
          </>
        )}
        <dt>Context</dt>
        <dd>{describeContext(usage)}</dd>
        <dt>Tokens</dt>
        <dd>{describeTotals(usage)}</dd>
      </dl>
      <Subagents session={session} limit={Infinity} />
      <Timeline session={session} />
    </>
  );
}
