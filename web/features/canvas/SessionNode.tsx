/** A session on the canvas: its header, terminal and footer. */
import type { NodeProps } from "@xyflow/react";
import { MonitorSmartphone } from "lucide-react";
import { memo, useEffect, useRef, useState } from "react";
import { type Grid, type Session, SlotItems, sessionFooterItems, terminalOverlays } from "#core";
import { useClickGuard } from "#core/ui";
import { CELL, PADDING, screenSize } from "../../terminal/appearance";
import { SessionHeader } from "../sessions/SessionHeader";
import { needsYou, useSession } from "../sessions/sessions";
import { TerminalView, useSizeOverride } from "../terminals/TerminalView";
import { closeNodes } from "./closing";
import { useDetailLevel } from "./detailLevel";
import { clamp, LARGEST_GRID, type Size, SMALLEST_GRID } from "./geometry";
import { useWheel } from "./gestures";
import { MaximiseButton, NodeFrame } from "./NodeFrame";
import { sessionHandles } from "./registries";
import { SessionCard } from "./SessionCard";
import { useIsMaximised } from "./store";

export function SessionNode({ id, positionAbsoluteX: x, positionAbsoluteY: y, width = 0, height = 0 }: NodeProps) {
  const session = useSession(id);
  const detailLevel = useDetailLevel(id, { x, y, width, height });
  if (!session) return null;
  return (
    <NodeFrame
      id={id}
      detailLevel={detailLevel}
      handles={<SlotItems slot={sessionHandles} id={id} />}
      className={`tone-${session.status.state}`}
      label={session.title}
      data-session-id={id}
      data-state={session.status.state}
      data-parked={session.parked}
      data-urgent={needsYou(session)}
    >
      {detailLevel === "card" ? (
        <SessionCard session={session} x={x} y={y} width={width} height={height} />
      ) : (
        <SessionWindow session={session} isLive={detailLevel === "live"} />
      )}
    </NodeFrame>
  );
}

const SessionWindow = memo(function SessionWindow({ session, isLive }: { session: Session; isLive: boolean }) {
  return (
    <>
      <SessionHeader
        session={session}
        buttons={<MaximiseButton id={session.id} />}
        onClose={() => closeNodes([session.id])}
      />
      <TerminalBody session={session} isLive={isLive} />
      <footer className="node-footer stack">
        <SlotItems slot={sessionFooterItems} session={session} />
      </footer>
    </>
  );
});

/** A node's terminal. It grows when maximised, and shrinks to fit while another screen has resized it. */
function TerminalBody({ session, isLive }: { session: Session; isLive: boolean }) {
  const body = useRef<HTMLDivElement>(null);
  const isMaximised = useIsMaximised(session.id);
  const [room, setRoom] = useState<Size | null>(null);
  useWheel(body);

  useEffect(() => {
    const element = body.current;
    if (!isMaximised || !element) return setRoom(null);
    const observer = new ResizeObserver(() => setRoom({ width: element.clientWidth, height: element.clientHeight }));
    observer.observe(element);
    return () => observer.disconnect();
  }, [isMaximised]);

  const wantedGrid = room && gridWithin(room);
  useSizeOverride(session.id, wantedGrid);

  const isFittedElsewhere =
    session.borrowed_from !== null && (wantedGrid?.cols !== session.cols || wantedGrid.rows !== session.rows);
  const [needed, given] = [screenSize(session), room ?? screenSize(session.borrowed_from ?? session)];
  const scale = isFittedElsewhere ? Math.min(1, given.width / needed.width, given.height / needed.height) : 1;
  return (
    <div ref={body} className="node-body nodrag nowheel" style={scale < 1 ? { ["--shrink" as string]: scale } : {}}>
      {isLive && <TerminalView session={session} />}
      {isFittedElsewhere && <SizeOverrideHint session={session} />}
      <SlotItems slot={terminalOverlays} session={session} />
    </div>
  );
}

function gridWithin({ width, height }: Size): Grid {
  return {
    cols: clamp(Math.floor((width - 2 * PADDING.x) / CELL.width), SMALLEST_GRID.cols, LARGEST_GRID.cols),
    rows: clamp(Math.floor((height - 2 * PADDING.y) / CELL.height), SMALLEST_GRID.rows, LARGEST_GRID.rows),
  };
}

function SizeOverrideHint({ session: { cols, rows } }: { session: Session }) {
  // Waits a moment, since this tab's own override looks the same while it changes or ends.
  if (useClickGuard("size override")) return null;
  return (
    <p className="size-override row hint popup">
      <MonitorSmartphone size={13} /> Fitted to another screen, {cols} × {rows}
    </p>
  );
}
