/** A session on the canvas: its header, terminal and footer. */
import type { NodeProps } from "@xyflow/react";
import { memo, useRef } from "react";
import { type Session, SlotItems, sessionFooterItems } from "#core";
import { SessionHeader } from "../sessions/SessionHeader";
import { needsYou, useSession } from "../sessions/sessions";
import { gridWithin, TerminalBody, useRoom } from "../terminals/TerminalBody";
import { useSizeOverride } from "../terminals/TerminalView";
import { closeNodes } from "./closing";
import { useDetailLevel } from "./detailLevel";
import { useWheel } from "./gestures";
import { MaximiseButton, NodeFrame } from "./NodeFrame";
import { sessionButtons, sessionHandles } from "./registries";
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
        buttons={
          <>
            <MaximiseButton id={session.id} />
            <SlotItems slot={sessionButtons} session={session} />
          </>
        }
        onClose={() => closeNodes([session.id])}
      />
      <NodeTerminal session={session} isLive={isLive} />
      <footer className="node-footer stack">
        <SlotItems slot={sessionFooterItems} session={session} />
      </footer>
    </>
  );
});

/** It grows when the node is maximised. */
function NodeTerminal({ session, isLive }: { session: Session; isLive: boolean }) {
  const body = useRef<HTMLDivElement>(null);
  const room = useRoom(body, useIsMaximised(session.id));
  useWheel(body);
  useSizeOverride(session.id, room && gridWithin(room));
  return <TerminalBody ref={body} session={session} room={room} isLive={isLive} />;
}
