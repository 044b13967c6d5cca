/** Warns when several agents work in the same checkout. */
import { TriangleAlert, X } from "lucide-react";
import { create } from "zustand";
import { isText, readStored, type Session, writeStored } from "#core";
import { IconButton } from "#core/ui";
import { checkouts } from "../checkouts";
import { listTitles, useSessionStore } from "../sessions/sessions";

const MAX_REMEMBERED = 500;

/** The agents whose warning was dismissed. Another that joins them brings it back. */
const useDismissed = create(() => readStored("sharing", isText)?.split(" ") ?? []);

function dismiss(agents: string[]): void {
  const known = [...new Set([...agents, ...useDismissed.getState()])].slice(0, MAX_REMEMBERED);
  useDismissed.setState(known, true);
  writeStored("sharing", known.join(" "));
}

export function SharedCheckout({ session: { id } }: { session: Session }) {
  const agents = checkouts.use((all) => all[id]?.agents) ?? [];
  const isKnown = useDismissed((known) => agents.every((agent) => known.includes(agent)));
  const others = agents.includes(id) && !isKnown ? agents.filter((agent) => agent !== id) : [];
  const names = useSessionStore(({ sessions }) => listTitles(others.flatMap((other) => sessions[other]?.title ?? [])));
  if (!names) return null;
  const text = `Shares its checkout with ${names}, so their edits can collide.`;
  return (
    <div className="callout line shared-checkout">
      <TriangleAlert size={14} />
      <p title={text}>{text}</p>
      <IconButton icon={X} label="Dismiss the warning" onClick={() => dismiss(agents)} />
    </div>
  );
}
