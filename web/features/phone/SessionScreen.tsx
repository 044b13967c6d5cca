/** A session on a phone: its terminal or conversation, its request, on-screen keys and a text box. */
import "./phone.css";
import type { Terminal } from "@xterm/xterm";
import { ChevronLeft, ChevronRight, Scan } from "lucide-react";
import { useRef, useState } from "react";
import type { Session } from "../../core/api";
import { type PhoneScreenProps, SlotItems, sessionFooterItems, terminalOverlays } from "../../core/registries";
import { activate, useHasModule } from "../../core/store";
import { IconButton, lazyComponent, watchForMoves } from "../../core/ui";
import { closeNodes } from "../canvas/closing";
import { nextInCycle } from "../inbox/order";
import { RequestPanel } from "../inbox/RequestPanel";
import { Composer } from "../input/Composer";
import { KeyBar, useKeyInput } from "../input/KeyBar";
import { SessionHeader } from "../sessions/SessionHeader";
import { sessionsNeedingYou, useSession, useSessionStore } from "../sessions/sessions";
import { useFindBar } from "../terminals/TerminalView";
import { TouchTerminal } from "./TouchTerminal";
import { type ScreenFit, useScreenFit } from "./useScreenFit";
import { useVisibleArea } from "./visibleArea";

const LazyTranscript = lazyComponent(async () => (await import("../transcripts/TranscriptView")).TranscriptView);

export function SessionScreen({ id, onBack }: PhoneScreenProps) {
  const session = useSession(id);
  return session && <Content session={session} onBack={onBack} />;
}

function Content({ session, onBack }: { session: Session; onBack(): void }) {
  const [terminal, setTerminal] = useState<Terminal | null>(null);
  const [wantsToRead, setReading] = useState(false);
  const isFinding = useFindBar((id) => id === session.id);
  const isReading = wantsToRead && !isFinding;
  const body = useRef<HTMLDivElement>(null);
  const notes = useRef<HTMLElement>(null);
  const area = useVisibleArea();
  const keys = useKeyInput(terminal);
  const fit = useScreenFit(session.id, area, body, notes);
  const { request, state } = session.status;

  return (
    <section
      className="phone-session"
      data-session-id={session.id}
      data-state={state}
      data-parked={session.parked}
      data-keyboard={area.hasKeyboard}
    >
      <SessionHeader session={session} onClose={() => closeNodes([session.id])}>
        <IconButton icon={ChevronLeft} label="Back to sessions" onClick={onBack} />
      </SessionHeader>
      <PhoneToolbar session={session.id} isReading={isReading} onRead={setReading} fit={fit} />
      <div ref={body} className="phone-body">
        {/* It stays behind the conversation, and so keeps its place, its size and the session seen. */}
        <TouchTerminal session={session} terminal={terminal} onOpen={setTerminal} isHidden={isReading} />
        {isReading && (
          <div className="phone-conversation">
            <LazyTranscript session={session} />
          </div>
        )}
      </div>
      <footer ref={notes}>
        <div ref={watchForMoves} className="phone-footer">
          {request?.answerable && <RequestPanel key={request.id} session={session} request={request} />}
          <SlotItems slot={sessionFooterItems} session={session} />
          <SlotItems slot={terminalOverlays} session={session} />
        </div>
      </footer>
      {state !== "exited" && (
        <div ref={watchForMoves} className="phone-input">
          {!isReading && <KeyBar machine={session.machine} keys={keys} />}
          <Composer session={session} keys={keys} onSent={() => terminal?.scrollToBottom()} />
        </div>
      )}
    </section>
  );
}

interface Props {
  session: string;
  isReading: boolean;
  onRead(isReading: boolean): void;
  fit: ScreenFit;
}

export function PhoneToolbar({ session, isReading, onRead, fit }: Props) {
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
  const others = sessionsNeedingYou(Object.values(useSessionStore().sessions).filter(({ id }) => id !== after));
  const count = others.length;
  if (count === 0) return null;

  function go() {
    const round = nextInCycle(others, visited);
    visited = round.visited;
    if (round.next) activate(round.next.id);
  }

  return (
    <button type="button" className="next" aria-label={`Next: ${count} more for you`} onClick={go}>
      Next <span className="count">{count}</span> <ChevronRight size={15} />
    </button>
  );
}
