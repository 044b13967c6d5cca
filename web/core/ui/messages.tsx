/** Inline messages: server text, errors, warnings and loading states. */
import { type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

/** Shows text from the server, with its `backticked` commands as code. */
export function ServerText({ text }: { text: string }): ReactNode {
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts never move
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

export function Problem({ text }: { text: string | null | undefined }) {
  if (!text) return null;
  return (
    <p className="problem" role="alert">
      <ServerText text={text} />
    </p>
  );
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
      <p>
        <ServerText text={text} />
      </p>
      {children}
    </div>
  );
}
