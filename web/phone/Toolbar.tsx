import { ChevronRight, Scan } from "lucide-react";
import { nextInRound } from "../inbox/order";
import { activate } from "../sessions/focus";
import { useHasModule, useWorkspace } from "../sessions/store";
import { inboxOf } from "../sessions/urgency";
import type { Workspace } from "../sessions/workspace";
import type { Fitting } from "./fit";

interface Props {
  session: string;
  isReading: boolean;
  onRead(isReading: boolean): void;
  fit: Fitting;
}

export function Toolbar({ session, isReading, onRead, fit }: Props) {
  const canRead = useHasModule("reading");
  return (
    <div className="phone-toolbar">
      <button type="button" className="view" aria-pressed={!isReading} onClick={() => onRead(false)}>
        Terminal
      </button>
      {canRead && (
        <button type="button" className="view" aria-pressed={isReading} onClick={() => onRead(true)}>
          Conversation
        </button>
      )}
      {!isReading && (
        <button type="button" aria-label="Fit to this screen" aria-pressed={fit.isOn} onClick={fit.toggle}>
          <Scan size={15} /> Fit
        </button>
      )}
      <Next after={session} />
    </div>
  );
}

/** A request that is left unanswered stays the longest wait, and must not hide those behind it. */
let visited: string[] = [];

function Next({ after }: { after: string }) {
  const others = ({ sessions }: Workspace) => inboxOf(Object.values(sessions).filter(({ id }) => id !== after));
  const count = useWorkspace((workspace) => others(workspace).length);
  if (count === 0) return null;

  function go() {
    const round = nextInRound(others(useWorkspace.getState()), visited);
    visited = round.visited;
    if (round.next) activate(round.next.id);
  }

  return (
    <button type="button" className="next" aria-label={`Next: ${count} more for you`} onClick={go}>
      Next <span className="count">{count}</span> <ChevronRight size={15} />
    </button>
  );
}
