/** An agent's mark, in its colour. */
import {
  Asterisk,
  Braces,
  Glasses,
  Hexagon,
  LoaderPinwheel,
  type LucideIcon,
  Moon,
  MousePointer2,
  Orbit,
  Pi,
  Rocket,
  Sparkle,
  SquareTerminal,
} from "lucide-react";
import { findAgent, useCatalog } from "./catalog";

/** The marks that a backend can name. They are plain shapes, and not the makers' logos. */
const MARKS: Record<string, LucideIcon> = {
  asterisk: Asterisk,
  braces: Braces,
  glasses: Glasses,
  hexagon: Hexagon,
  moon: Moon,
  orbit: Orbit,
  pi: Pi,
  pinwheel: LoaderPinwheel,
  pointer: MousePointer2,
  rocket: Rocket,
  sparkle: Sparkle,
  terminal: SquareTerminal,
};

export function AgentIcon({ id, machine, size = 15 }: { id: string; machine?: string; size?: number | string }) {
  const agent = useCatalog((catalog) => findAgent(catalog, id), machine);
  const label = agent?.label ?? id;
  const Mark = agent?.mark && Object.hasOwn(MARKS, agent.mark) ? MARKS[agent.mark] : undefined;
  return (
    <span className="agent-icon" title={label} style={{ ["--mark" as string]: agent?.color }} aria-hidden>
      {Mark ? (
        <Mark size={size} strokeWidth={2.25} />
      ) : (
        <span className="initial" data-initial={[...label][0]} style={{ fontSize: size }} />
      )}
    </span>
  );
}
