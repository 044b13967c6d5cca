import {
  Activity,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleStop,
  Hand,
  type LucideIcon,
  MessageCircleQuestionMark,
  TriangleAlert,
} from "lucide-react";
import { Tooltip } from "radix-ui";
import type { Session, State } from "../api/types";
import { useAge } from "./useAge";

const LOOKS: Record<State, { icon: LucideIcon; word: string }> = {
  unknown: { icon: CircleDashed, word: "No status" },
  idle: { icon: CirclePause, word: "Idle" },
  working: { icon: Activity, word: "Working" },
  waiting: { icon: MessageCircleQuestionMark, word: "Waiting" },
  blocked: { icon: Hand, word: "Blocked" },
  done: { icon: CircleCheck, word: "Done" },
  error: { icon: TriangleAlert, word: "Error" },
  exited: { icon: CircleStop, word: "Exited" },
};

export function StatusBadge({ session: { status } }: { session: Session }) {
  // A newer server may know more states than this page.
  const { icon: Icon, word } = LOOKS[status.state] ?? LOOKS.unknown;
  const age = useAge(status.since);
  return (
    <Tooltip.Root>
      <Tooltip.Trigger asChild>
        <span className={`badge tone-${status.state}`}>
          <Icon size="1.1em" />
          {word}
          {status.state !== "unknown" && <time dateTime={status.since}>{age}</time>}
        </span>
      </Tooltip.Trigger>
      <Tooltip.Portal>
        <Tooltip.Content className="tooltip popup" sideOffset={6} collisionPadding={8}>
          <p>{status.reason || (status.state === "unknown" ? "Nothing here has reported a status." : word)}</p>
          <p className="muted">
            Source: {status.source} · since {new Date(status.since).toLocaleString()}
          </p>
        </Tooltip.Content>
      </Tooltip.Portal>
    </Tooltip.Root>
  );
}
