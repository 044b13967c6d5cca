/** The popover that explains a status: its reason, source and history. */
import "./details.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Popover } from "radix-ui";
import { useEffect, useState } from "react";
import { api, bodyOf, byId, type Session, type Status, useAction } from "#core";
import { Button, closeDialog, Problem, useFocusReturn } from "#core/ui";
import { describeMode } from "../sessions/SessionHeader";
import { useSession } from "../sessions/sessions";
import { ShellFacts } from "../shells/ShellFacts";
import { shellBadge } from "../shells/shellStatus";
import { SessionWarning, SideWork, StatusBadge, stateDisplay } from "./StatusBadge";
import { describeContext, describeTotals } from "./UsageMeter";

const SOURCES: Record<Status["source"], string> = {
  process: "its process",
  user: "you",
  osc7501: "its own report to the terminal",
  hook: "a hook",
  tool: "its call of a Termyard tool",
  transcript: "its transcript",
  title: "its window title",
  screen: "the text on its screen",
};

const describeSource = (source: Status["source"]) => SOURCES[source] ?? source;

export function StatusDetails({ id, badge }: { id: string; badge: HTMLElement }) {
  const session = useSession(id);
  const focusReturn = useFocusReturn();
  // The popover stays where it opened, even if the badge's row moves.
  const [anchor] = useState(() => {
    const box = badge.getBoundingClientRect();
    return { current: { getBoundingClientRect: () => box } };
  });
  useEffect(() => (session ? undefined : closeDialog()), [session]);
  useEffect(() => {
    if (badge.matches("button")) badge.ariaExpanded = "true";
    return () => badge.removeAttribute("aria-expanded");
  }, [badge]);

  function onOpenAutoFocus(event: Event) {
    focusReturn.onOpenAutoFocus();
    // Not the only button, where a stray Enter would clear the status.
    event.preventDefault();
    (event.target as HTMLElement).focus();
  }

  return (
    <Popover.Root open onOpenChange={closeDialog}>
      <Popover.Anchor virtualRef={anchor} />
      <Popover.Content
        className="status-details stack popup"
        aria-label="Status"
        align="end"
        sideOffset={6}
        collisionPadding={8}
        onInteractOutside={(event) => badge.contains(event.target as Node) && event.preventDefault()}
        onOpenAutoFocus={onOpenAutoFocus}
        onCloseAutoFocus={focusReturn.onCloseAutoFocus}
      >
        {session && <StatusFacts session={session} />}
      </Popover.Content>
    </Popover.Root>
  );
}

function StatusFacts({ session }: { session: Session }) {
  const { id, status, usage, last_message } = session;
  const { run, isPending, problem } = useAction();
  const isPlainShell = shellBadge(session) !== null;
  const mode = describeMode(session);
  return (
    <>
      <header className="spread">
        <StatusBadge session={session} />
        {status.state !== "exited" && status.source !== "tool" && !isPlainShell && (
          <Button
            title="Clear a wrong status until the agent next reports one"
            onClick={() => run(() => api.DELETE("/api/sessions/{id}/status", byId(id)))}
          >
            {isPending ? "Clearing…" : "Clear status"}
          </Button>
        )}
      </header>
      <Problem text={problem} />
      <SessionWarning session={session} />
      <dl>
        {!isPlainShell && (
          <>
            <dt>Reason</dt>
            <dd>{status.reason}</dd>
            <dt>Source</dt>
            <dd>
              {status.guess ? "A guess from" : "From"} {describeSource(status.source)}
            </dd>
          </>
        )}
        <ShellFacts session={session} />
        {last_message && last_message !== status.reason && (
          <>
            <dt>Last said</dt>
            <dd>{last_message}</dd>
          </>
        )}
        {session.model_in_force && (
          <>
            <dt>Model</dt>
            <dd>{session.model_in_force + (session.effort ? `, ${session.effort} effort` : "")}</dd>
          </>
        )}
        {mode && (
          <>
            <dt>Permissions</dt>
            <dd>{mode}</dd>
          </>
        )}
        {!session.shell && (
          <>
            <dt>Context</dt>
            <dd>{describeContext(usage)}</dd>
            <dt>Tokens</dt>
            <dd>{describeTotals(usage)}</dd>
          </>
        )}
      </dl>
      <SideWork session={session} limit={Infinity} />
      <Timeline session={session} />
    </>
  );
}

function Timeline({ session: { id, status, shell } }: { session: Session }) {
  const { data, error } = useQuery({
    // Each change of status adds an entry.
    queryKey: ["timeline", id, status.since, status.source, status.reason],
    queryFn: ({ signal }) => bodyOf(api.GET("/api/sessions/{id}/timeline", { ...byId(id), signal })),
    placeholderData: keepPreviousData,
  });
  if (error) return <Problem text={error.message} />;
  if (!data) return <p className="hint">Loading the timeline…</p>;
  const changes = data.timeline.filter(({ state }) => !(shell && state === "unknown"));
  if (changes.length === 0) return null;
  return (
    <ul className="timeline" aria-label="Timeline">
      {changes.toReversed().map(({ at, state, source, reason }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: they hold no state, and two may share a time
        <li key={index}>
          <time dateTime={at} title={new Date(at).toLocaleString()}>
            {new Date(at).toLocaleTimeString([], { hourCycle: "h23" })}
          </time>
          <span className={`badge tone-${state}`}>{stateDisplay(state).word}</span>
          <span className="what">
            <span className="truncate" title={reason}>
              {reason}
            </span>
            <span className="muted">From {describeSource(source)}</span>
          </span>
        </li>
      ))}
    </ul>
  );
}
