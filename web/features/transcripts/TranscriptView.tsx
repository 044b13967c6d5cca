/** Shows a session's conversation, or its terminal's text if it has none. It fills its parent. Import it lazily. */
import "./transcript.css";
import { Info, MessagesSquare } from "lucide-react";
import { useRef } from "react";
import { type Session, useAction } from "../../core/api";
import { useConnection } from "../../core/socket";
import { Callout, Problem } from "../../core/ui";
import { isInTurn } from "../sessions/sessions";
import { stateDisplay } from "../status/StatusBadge";
import { Entries } from "./Entries";
import { useConversation, useTerminalText } from "./queries";
import { Scroller, useFrozenWhileSelected } from "./Scroller";

/** A session's conversation, or else its terminal's text. It fills its parent. Load it on demand. */
export function TranscriptView({ session }: { session: Session }) {
  return (
    <div className="transcript">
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
      <button type="button" className="button" aria-disabled={isPending} onClick={() => run(read)}>
        {isPending ? "Loading…" : "Show earlier messages"}
      </button>
      <Problem text={problem} />
    </div>
  );
}

function CurrentStatus({ session: { status } }: { session: Session }) {
  const { icon: Icon, word } = stateDisplay(status.state);
  return (
    <p className="transcript-status" role="status">
      <span className={`badge tone-${status.state}`}>
        <Icon size="1.1em" />
        {word}
      </span>
      <span className="truncate">{status.request?.summary}</span>
    </p>
  );
}

export function TerminalText({ session, why }: { session: Session; why: string }) {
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
        <pre ref={element} className="transcript-text">
          {text}
        </pre>
      </Scroller>
    </>
  );
}

/** Why what shows may be out of date. The page says by itself when it is offline. */
export function LoadError({ text, onRetry }: { text: string | undefined; onRetry(): void }) {
  const isOffline = useConnection(({ offline }) => offline);
  if (!text || isOffline) return null;
  return (
    <div className="transcript-load-error" role="alert">
      <Callout text={text}>
        <button type="button" className="button" onClick={onRetry}>
          Try again
        </button>
      </Callout>
    </div>
  );
}
