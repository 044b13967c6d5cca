/** Renders a conversation's entries: prompts, replies, tool calls and errors. */
import {
  Ban,
  Check,
  ChevronDown,
  ChevronRight,
  CircleStop,
  CircleX,
  Copy,
  FoldVertical,
  TriangleAlert,
} from "lucide-react";
import { memo, useEffect, useRef, useState } from "react";
import type { ToolUse, TranscriptEntry } from "#core";
import { copyText, IconButton, showError } from "#core/ui";
import { Markdown } from "../../core/ui/Markdown";
import { useFrozenWhileSelected } from "./Scroller";

const MAX_INTERIM_LENGTH = 240;

export const Entries = memo(function Entries({ entries, cwd }: { entries: TranscriptEntry[]; cwd: string }) {
  return entries.map((entry, index) => {
    const { id, kind, text, tool } = entry;
    if (tool) return <ToolLine key={id} summary={text} tool={tool} cwd={cwd} />;
    if (kind === "prompt") return <UserMessage key={id} entry={entry} />;
    if (kind === "error")
      return (
        <div key={id} className="transcript-error">
          <TriangleAlert size={16} role="img" aria-label="Error" />
          <p className="pre-wrap">{text || "The turn failed."}</p>
        </div>
      );
    if (kind === "interrupt" || kind === "compaction")
      return (
        <p key={id} className="transcript-rule row hint">
          {kind === "interrupt" ? <CircleStop size={13} /> : <FoldVertical size={13} />}
          {kind === "interrupt" ? "Interrupted" : "Conversation compacted"}
        </p>
      );
    const isInterim = entries[index + 1]?.kind === "tool" && text.length <= MAX_INTERIM_LENGTH;
    return <AgentMessage key={id} entry={entry} isInterim={isInterim} />;
  });
});

const COPIED_MS = 1500;
/** The part of a prompt that shows at first. The rest is usually a pasted log. */
const PREVIEW = /^(?:.{0,100}\n|.{100}){0,12}.{0,100}/u;
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DAY_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Shows a prompt as typed, since Markdown would run its lines together. */
const UserMessage = memo(function UserMessage({ entry }: { entry: TranscriptEntry }) {
  const [isWhole, setWhole] = useState(false);
  const preview = entry.text.match(PREVIEW)?.[0] ?? "";
  const isLong = preview.length < entry.text.length;
  return (
    <article className="transcript-prompt stack" aria-label="You">
      <div className="transcript-bubble pre-wrap">
        <p>{isLong && !isWhole ? `${preview.trimEnd()}…` : entry.text}</p>
        {isLong && (
          <button type="button" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
            {isWhole ? "Show less" : "Show all"}
          </button>
        )}
      </div>
      <MessageFooter entry={entry} />
    </article>
  );
});

/** Shows a reply. An interim one, a few words between tool calls, is too slight for a footer. */
const AgentMessage = memo(function AgentMessage({ entry, isInterim }: { entry: TranscriptEntry; isInterim: boolean }) {
  const element = useRef<HTMLElement>(null);
  const text = useFrozenWhileSelected(entry.text, element);
  return (
    <article ref={element} className="transcript-reply" aria-label="Agent">
      <Markdown text={text} />
      {!isInterim && <MessageFooter entry={entry} />}
    </article>
  );
});

function MessageFooter({ entry: { text, at } }: { entry: TranscriptEntry }) {
  const [isCopied, setCopied] = useState(false);
  useEffect(() => {
    if (!isCopied) return;
    const timer = setTimeout(() => setCopied(false), COPIED_MS);
    return () => clearTimeout(timer);
  }, [isCopied]);
  const time = new Date(at);
  const isToday = time.toDateString() === new Date().toDateString();
  return (
    <div className="transcript-footer row hint">
      <IconButton
        icon={isCopied ? Check : Copy}
        label={isCopied ? "Copied" : "Copy"}
        onClick={() => copyText(text).then(() => setCopied(true), showError)}
      />
      <time dateTime={at}>{(isToday ? TIME : DAY_AND_TIME).format(time)}</time>
    </div>
  );
}

interface Props {
  summary: string;
  tool: ToolUse;
  /** The session's folder, which is stripped from paths. */
  cwd: string;
}

const ToolLine = memo(function ToolLine({ summary, tool: { name, input, state, result, denied }, cwd }: Props) {
  const [isOpen, setOpen] = useState(false);
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  const subject = summary.slice(`${name}: `.length).replaceAll(`${cwd}/`, "");
  return (
    <div className="transcript-tool">
      <button className="row" type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Chevron size={14} />
        <b className="truncate">{name}</b> <span className="truncate">{subject}</span>{" "}
        {state === "failed" && (
          <small className={denied ? "row denied" : "row"}>
            {denied ? <Ban size={13} /> : <CircleX size={13} />}
            {denied ? "Denied" : "Failed"}
          </small>
        )}
      </button>
      {isOpen && (
        <div className="transcript-details">
          {input && <pre className="transcript-text pre-wrap">{input}</pre>}
          {result ? (
            <pre className="transcript-text pre-wrap">{result}</pre>
          ) : (
            <p className="hint">
              {state === "pending" ? "No result so far." : denied ? "It did not run." : "No output."}
            </p>
          )}
        </div>
      )}
    </div>
  );
});
