/** A terminal scaled to a phone's width, which can be scrolled, zoomed and panned without resizing it. */

import type { Terminal } from "@xterm/xterm";
import { ArrowDownToLine, ZoomIn, ZoomOut } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import type { Session } from "../../core/api";
import { IconButton, keepFocus } from "../../core/ui";
import { screenSize } from "../../terminal/appearance";
import { suppressSoftKeyboard } from "../../terminal/patches/softKeyboard";
import { handleGestures } from "../../terminal/touch/gestures";
import { TouchViewport, type ViewState } from "../../terminal/touch/TouchViewport";
import { textScale, useAppearance } from "../settings/appearance";
import { TerminalView } from "../terminals/TerminalView";

interface Props {
  session: Session;
  terminal: Terminal | null;
  onOpen(terminal: Terminal): void;
  isHidden: boolean;
}

/** A terminal under the fingers: scaled to the width, to be scrolled, zoomed and panned. None of that resizes it. */
export function TouchTerminal({ session, terminal, onOpen, isHidden }: Props) {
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
