import type { ReactNode } from "react";

/** The server's words. It writes for a terminal too, so its commands come in backticks. */
export function Message({ text }: { text: string }): ReactNode {
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts never move
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

export function Problem({ text }: { text: string | null }) {
  if (!text) return null;
  return (
    <p className="problem" role="alert">
      <Message text={text} />
    </p>
  );
}
