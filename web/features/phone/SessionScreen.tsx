/** A session on a phone: its terminal or conversation, its request, on-screen keys and a text box. */
import "./phone.css";
import type { Terminal } from "@xterm/xterm";
import { ArrowDownToLine, ChevronLeft, ChevronRight, Scan, ZoomIn, ZoomOut } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import {
  activate,
  type PhoneScreenProps,
  type Session,
  SlotItems,
  sessionFooterItems,
  terminalOverlays,
  useHasModule,
} from "#core";
import { IconButton, keepFocus, lazyComponent, watchForMoves } from "#core/ui";
import { screenSize } from "../../terminal/appearance";
import { suppressSoftKeyboard } from "../../terminal/patches/softKeyboard";
import { handleGestures } from "../../terminal/touch/gestures";
import { TouchViewport, type ViewState } from "../../terminal/touch/TouchViewport";
import { closeNodes } from "../canvas/closing";
import { nextInCycle } from "../inbox/order";
import { RequestPanel } from "../inbox/RequestPanel";
import { InputBar } from "../input/InputBar";
import { KeyBar, useKeyInput } from "../input/KeyBar";
import { SessionHeader } from "../sessions/SessionHeader";
import { sessionsNeedingYou, useSession, useSessionStore } from "../sessions/sessions";
import { textScale, useAppearance } from "../settings/appearance";
import { useTaskOfSession } from "../tasks/tasks";
import { TerminalView, useFindBar } from "../terminals/TerminalView";
import { type ScreenFit, useScreenFit, useVisibleArea } from "./visibleArea";

const LazyTranscript = lazyComponent(async () => (await import("../transcripts/TranscriptView")).TranscriptView);

export function SessionScreen({ id, onBack }: PhoneScreenProps) {
  const session = useSession(id);
  return session && <SessionContent session={session} onBack={onBack} />;
}

function SessionContent({ session, onBack }: { session: Session; onBack(): void }) {
  const [terminal, setTerminal] = useState<Terminal | null>(null);
  const [wantsToRead, setReading] = useState(false);
  const isFinding = useFindBar((id) => id === session.id);
  const isReading = wantsToRead && !isFinding;
  const body = useRef<HTMLDivElement>(null);
  const notes = useRef<HTMLElement>(null);
  const area = useVisibleArea();
  const keys = useKeyInput(terminal);
  const fit = useScreenFit(session, area, body, notes);
  const task = useTaskOfSession(session.id);
  const { request, state } = session.status;

  return (
    <section
      className="phone-session column"
      data-session-id={session.id}
      data-state={state}
      data-parked={session.parked}
      data-keyboard={area.hasKeyboard}
    >
      {task && <p className="phone-task hint truncate">{task.title}</p>}
      <SessionHeader session={session} onClose={() => closeNodes([session.id])}>
        <IconButton icon={ChevronLeft} label="Back to sessions" onClick={onBack} />
      </SessionHeader>
      <PhoneToolbar session={session.id} isReading={isReading} onRead={setReading} fit={fit} />
      <div ref={body} className="phone-body">
        {/* The hidden terminal stays mounted: it keeps its scroll and size, and marks the session as seen. */}
        <TouchTerminal session={session} terminal={terminal} onOpen={setTerminal} isHidden={isReading} />
        {isReading && (
          <div className="phone-conversation column">
            <LazyTranscript session={session} />
          </div>
        )}
      </div>
      <footer ref={notes}>
        <div ref={watchForMoves} className="phone-footer stack">
          {request?.answerable && <RequestPanel key={request.id} session={session} request={request} />}
          <SlotItems slot={sessionFooterItems} session={session} />
          <SlotItems slot={terminalOverlays} session={session} />
        </div>
      </footer>
      {state !== "exited" && (
        <div ref={watchForMoves} className="phone-input">
          {!isReading && <KeyBar machine={session.machine} keys={keys} />}
          <InputBar session={session} keys={keys} onSent={() => terminal?.scrollToBottom()} />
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

function PhoneToolbar({ session, isReading, onRead, fit }: Props) {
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
      <NextButton after={session} />
    </div>
  );
}

/** What Next has already visited. Otherwise it would keep returning to the oldest open request. */
let visited: string[] = [];

function NextButton({ after }: { after: string }) {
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

interface TouchTerminalProps {
  session: Session;
  terminal: Terminal | null;
  onOpen(terminal: Terminal): void;
  isHidden: boolean;
}

/** A terminal scaled to the phone's width. Scrolling, zooming and panning don't resize it. */
function TouchTerminal({ session, terminal, onOpen, isHidden }: TouchTerminalProps) {
  const frame = useRef<HTMLDivElement>(null);
  const viewport = useRef<TouchViewport>(null);
  const [viewState, setViewState] = useState<ViewState>({ zoom: null, isInHistory: false });
  const readable = useAppearance(textScale);
  const { width, height } = screenSize(session);

  useLayoutEffect(() => {
    if (!terminal || !frame.current) return;
    const listeners = new AbortController();
    suppressSoftKeyboard(terminal);
    viewport.current = new TouchViewport(frame.current, terminal, setViewState, listeners.signal);
    handleGestures(frame.current, viewport.current, listeners.signal);
    return () => listeners.abort();
  }, [terminal]);

  useLayoutEffect(() => {
    if (terminal) viewport.current?.show(width, readable);
  }, [terminal, width, readable]);

  return (
    <div className="touch-terminal" inert={isHidden}>
      <div ref={frame} className="frame">
        <div
          className="scaled"
          style={{ width: `calc(${width}px * var(--scale))`, height: `calc(${height}px * var(--scale))` }}
        >
          <TerminalView session={session} isAlone onOpen={onOpen} />
        </div>
      </div>
      <div className="touch-buttons">
        {viewState.isInHistory && (
          <IconButton
            icon={ArrowDownToLine}
            label="Scroll to the end"
            onMouseDown={keepFocus}
            onClick={() => viewport.current?.goToEnd()}
          />
        )}
        {viewState.zoom && (
          <IconButton
            icon={viewState.zoom === "in" ? ZoomIn : ZoomOut}
            label={viewState.zoom === "in" ? "Zoom in to read" : "Show the whole width"}
            onMouseDown={keepFocus}
            onClick={() => viewport.current?.toggleZoom()}
          />
        )}
      </div>
    </div>
  );
}
