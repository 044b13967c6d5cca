/** Shows a session's conversation, or its terminal's text if it has none, in place or in a dialog. */
import "./transcript.css";
import { Info, MessagesSquare, X } from "lucide-react";
import { Dialog } from "radix-ui";
import { useEffect, useRef } from "react";
import { focusContent, type Session, useAction, useIsOffline } from "#core";
import { Badge, Button, Callout, closeDialog, IconButton, Problem } from "#core/ui";
import { isInTurn, useSession } from "../sessions/sessions";
import { StatusBadge, stateDisplay } from "../status/StatusBadge";
import { useMarkSeen } from "../terminals/TerminalView";
import { Entries } from "./Entries";
import { useConversation, useTerminalText } from "./queries";
import { Scroller, useFrozenWhileSelected } from "./Scroller";

export function TranscriptView({ session }: { session: Session }) {
  return (
    <div className="transcript column">
      <ConversationView key={session.id} session={session} />
    </div>
  );
}

function ConversationView({ session }: { session: Session }) {
  const { conversation, problem, readNewer, readEarlier } = useConversation(session);
  const { entries = [], earlier, missing } = conversation ?? {};
  if (missing && missing.reason !== "not_started") return <TerminalText session={session} why={missing.message} />;
  const isEmpty = entries.length === 0 && !earlier;
  return (
    <>
      <LoadError text={problem} onRetry={readNewer} />
      <Scroller label="Conversation" top={entries[0]?.id} subject={session.conversation_id}>
        {earlier && <EarlierButton read={readEarlier} />}
        <Entries entries={entries} cwd={session.cwd} />
        {isEmpty && (conversation || !problem) && (
          <p className="transcript-empty" role="status">
            <MessagesSquare size={28} strokeWidth={1.5} />
            {conversation ? "Nothing has been said yet." : "Loading the conversation…"}
          </p>
        )}
        {conversation && isInTurn(session.status) && <CurrentStatus session={session} />}
      </Scroller>
    </>
  );
}

function EarlierButton({ read }: { read(): Promise<void> }) {
  const { run, isPending, problem } = useAction();
  return (
    <div className="transcript-earlier">
      <Button aria-disabled={isPending} onClick={() => run(read)}>
        {isPending ? "Loading…" : "Show earlier messages"}
      </Button>
      <Problem text={problem} />
    </div>
  );
}

function CurrentStatus({ session: { status } }: { session: Session }) {
  return (
    <p className="transcript-status line" role="status">
      <Badge {...stateDisplay(status.state)} tone={status.state} />
      <span className="truncate">{status.request?.summary}</span>
    </p>
  );
}

function TerminalText({ session, why }: { session: Session; why: string }) {
  const { data, error, refetch } = useTerminalText(session);
  const element = useRef<HTMLPreElement>(null);
  const text = useFrozenWhileSelected(data ?? "Loading…", element);

  return (
    <>
      <div className="transcript-hint">
        <Callout icon={Info} text={`${why} This is its terminal’s text.`} />
      </div>
      <LoadError text={error?.message} onRetry={() => refetch()} />
      <Scroller label="Terminal text">
        <pre ref={element} className="transcript-text pre-wrap">
          {text}
        </pre>
      </Scroller>
    </>
  );
}

/** Says why the text may be out of date. Being offline has its own banner. */
function LoadError({ text, onRetry }: { text: string | undefined; onRetry(): void }) {
  const isOffline = useIsOffline();
  if (!text || isOffline) return null;
  return (
    <div className="transcript-load-error" role="alert">
      <Callout text={text}>
        <Button onClick={onRetry}>Try again</Button>
      </Callout>
    </div>
  );
}

/** Focuses the text, so that the arrow keys scroll at once. */
function focusText(event: Event): void {
  event.preventDefault();
  (event.target as Element).querySelector<HTMLElement>(".transcript-scroller")?.focus();
}

export function TranscriptDialog({ id }: { id: string }) {
  const session = useSession(id);
  useEffect(() => {
    if (!session) closeDialog();
  }, [session]);
  return session ? <TranscriptFrame session={session} /> : null;
}

function TranscriptFrame({ session }: { session: Session }) {
  useMarkSeen(session, true);

  function close() {
    closeDialog();
    focusContent(session.id);
  }

  return (
    <Dialog.Root open onOpenChange={close}>
      <Dialog.Overlay className="overlay" />
      <Dialog.Content className="transcript-dialog popup" aria-describedby={undefined} onOpenAutoFocus={focusText}>
        <div className="transcript-title row">
          <Dialog.Title className="dialog-title truncate">{session.title}</Dialog.Title>
          <StatusBadge session={session} />
          <IconButton icon={X} label="Close" onClick={close} />
        </div>
        <TranscriptView session={session} />
      </Dialog.Content>
    </Dialog.Root>
  );
}
