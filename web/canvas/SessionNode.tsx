import { type NodeProps, useViewportStore } from "@xyflow/react";
import { memo, type PointerEvent } from "react";
import type { Session } from "../api/types";
import { activate, focusTerminal, useFocus } from "../sessions/focus";
import { SessionHeader } from "../sessions/SessionHeader";
import { useSession } from "../sessions/store";
import { needsYou } from "../sessions/urgency";
import { TerminalView } from "../terminal/TerminalView";
import { Card } from "./Card";
import { HEADER_HEIGHT, isOnScreen, READABLE_ZOOM } from "./geometry";
import { ResizeHandles } from "./ResizeHandles";
import { routeWheel } from "./wheel";

export function SessionNode({ id, positionAbsoluteX: x, positionAbsoluteY: y, width = 0, height = 0 }: NodeProps) {
  const session = useSession(id);
  const isActive = useFocus(({ active }) => active === id);
  const isCard = useViewportStore(({ transform }) => transform[2] < READABLE_ZOOM);
  const isVisible = useViewportStore((view) => {
    const [left, top, zoom] = view.transform;
    return isOnScreen({ x, y, width, height }, { x: left, y: top, zoom }, view);
  });
  if (!session) return null;
  return (
    <section
      className={`node tone-${session.status.state}`}
      aria-label={session.title}
      aria-current={isActive}
      data-session-id={id}
      data-state={session.status.state}
      data-urgent={needsYou(session)}
      style={{ gridTemplateRows: isCard ? "100%" : `${HEADER_HEIGHT}px minmax(0, 1fr)` }}
      onFocus={() => isActive || activate(id)}
      onPointerDownCapture={() => isActive || activate(id)}
      onPointerUp={(event) => !isCard && isBareSpot(event) && focusTerminal(id)}
    >
      {isCard ? <Card session={session} /> : <Window session={session} isVisible={isVisible} />}
      {!isCard && <ResizeHandles id={id} />}
    </section>
  );
}

const Window = memo(function Window({ session, isVisible }: { session: Session; isVisible: boolean }) {
  return (
    <>
      <SessionHeader session={session} />
      <div ref={routeWheel} className="node-body nodrag nowheel">
        {isVisible && <TerminalView session={session} />}
      </div>
    </>
  );
});

/** Whether the pointer is on the header or the padding, and not on a control. Menus bubble here from their portal. */
function isBareSpot({ target, currentTarget }: PointerEvent): boolean {
  return target instanceof Element && currentTarget.contains(target) && !target.closest("button, input, search");
}
