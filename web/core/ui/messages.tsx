/** Inline messages: server text, errors, warnings, loading states and badges. */
import { type LucideIcon, TriangleAlert } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

/** Shows text from the server, with its `backticked` commands as code. */
export function ServerText({ text }: { text: string }): ReactNode {
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts never move
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

export function ServerParagraph({ text, ...props }: ComponentProps<"p"> & { text: string | null | undefined }) {
  return <p {...props}>{text && <ServerText text={text} />}</p>;
}

export function Problem({ text }: { text: string | null | undefined }) {
  return text ? <ServerParagraph className="problem" role="alert" text={text} /> : null;
}

/** Stands in for data that has not arrived: the error if there is one, or else "Loading…". */
export function LoadingState({ error }: { error?: Error | null }) {
  return error ? <Problem text={error.message} /> : <p className="muted">Loading…</p>;
}

type CalloutProps = { text: string; icon?: LucideIcon; children?: ReactNode };

/** A warning that blocks nothing, with an optional button that deals with it. */
export function Callout({ text, icon: Icon = TriangleAlert, children }: CalloutProps) {
  return (
    <div className="callout line">
      <Icon size={14} />
      {/* Some places have room for only one line of it. */}
      <ServerParagraph text={text} title={text} />
      {children}
    </div>
  );
}

type BadgeProps = { icon: LucideIcon; word: string; tone?: string; children?: ReactNode };

/** A state, as an icon and a word in the colour of its `tone`. */
export function Badge({ icon: Icon, word, tone = "unknown", children }: BadgeProps) {
  return (
    <span className={`badge tone-${tone}`}>
      <Icon size="1.1em" />
      {word}
      {children}
    </span>
  );
}
