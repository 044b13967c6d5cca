/** A terminal in a node or a pane, with the bars that lie over it. */
import { MonitorSmartphone } from "lucide-react";
import { type Ref, type RefObject, useLayoutEffect, useState } from "react";
import { type Grid, type Session, SlotItems, terminalOverlays } from "#core";
import { useClickGuard } from "#core/ui";
import { CELL, LARGEST_GRID, PADDING, SMALLEST_GRID, screenSize } from "../../terminal/appearance";
import { TerminalView } from "./TerminalView";

interface Size {
  width: number;
  height: number;
}

interface Props {
  ref: Ref<HTMLDivElement>;
  session: Session;
  /** The space that it is to fill. Without it, the terminal has its own size. */
  room: Size | null;
  scale?: number;
  isLive?: boolean;
}

/** It shrinks to fit while another screen has resized it. */
export function TerminalBody({ ref, session, room, scale = 1, isLive = true }: Props) {
  const wanted = room && gridWithin(room, scale);
  const isFitted = session.borrowed_from !== null;
  const isFittedElsewhere = isFitted && (wanted?.cols !== session.cols || wanted.rows !== session.rows);
  const [needed, given] = [screenSize(session), room ?? screenSize(session.borrowed_from ?? session)];
  const shown = isFitted ? Math.min(scale, given.width / needed.width, given.height / needed.height) : scale;
  return (
    <div ref={ref} className="node-body nodrag nowheel" style={shown === 1 ? {} : { ["--scale" as string]: shown }}>
      {isLive && <TerminalView session={session} />}
      {isFittedElsewhere && <SizeOverrideHint session={session} />}
      <SlotItems slot={terminalOverlays} session={session} />
    </div>
  );
}

/** Follows an element's size while `isOn`. */
export function useRoom(ref: RefObject<HTMLElement | null>, isOn = true): Size | null {
  const [room, setRoom] = useState<Size | null>(null);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!isOn || !element) return setRoom(null);
    const observer = new ResizeObserver(() => {
      if (element.clientWidth > 0) setRoom({ width: element.clientWidth, height: element.clientHeight });
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [ref, isOn]);
  return room;
}

export function gridWithin({ width, height }: Size, scale = 1): Grid {
  const cells = (axis: keyof Grid, length: number, padding: number, cell: number) =>
    Math.min(Math.max(Math.floor((length / scale - 2 * padding) / cell), SMALLEST_GRID[axis]), LARGEST_GRID[axis]);
  return { cols: cells("cols", width, PADDING.x, CELL.width), rows: cells("rows", height, PADDING.y, CELL.height) };
}

/** Returns the largest scale at which this many rows fit. It is rounded down, so that `gridWithin` finds them all. */
export function scaleForRows({ height }: Size, rows: number): number {
  return Math.floor((100 * (height - 1)) / screenSize({ cols: 0, rows }).height) / 100;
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
