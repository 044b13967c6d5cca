import { ChevronLeft } from "lucide-react";
import { useCallback, useState } from "react";
import type { Session } from "../api/types";
import { activate } from "../sessions/focus";
import { SessionHeader } from "../sessions/SessionHeader";
import { screenSize } from "../terminal/cell";
import { TerminalView } from "../terminal/TerminalView";
import { IconButton } from "../ui/IconButton";

/** One terminal, scaled to the phone's width. Its size belongs to the node, so looking never resizes it. */
export function PhoneSession({ session }: { session: Session }) {
  const [room, setRoom] = useState(window.innerWidth);
  const measure = useCallback((element: HTMLElement | null) => {
    if (!element) return;
    const observer = new ResizeObserver(() => setRoom(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  const { width, height } = screenSize(session);
  const scale = Math.min(1, room / width);
  return (
    <section className="phone-session" data-session-id={session.id} data-state={session.status.state}>
      <SessionHeader session={session}>
        <IconButton icon={ChevronLeft} label="Back to sessions" onClick={() => activate(null)} />
      </SessionHeader>
      <div ref={measure} className="phone-body">
        <div className="scaled" style={{ height: height * scale, ["--scale" as string]: scale }}>
          <TerminalView session={session} isAlone />
        </div>
      </div>
    </section>
  );
}
