/** An agent's icon, in its colour. */
import { Bot, SquareTerminal } from "lucide-react";
import { findAgent, isShell, useCatalog } from "./catalog";

export function AgentIcon({ id, machine, size = 15 }: { id: string; machine?: string; size?: number | string }) {
  const agent = useCatalog((catalog) => findAgent(catalog, id), machine);
  const Icon = agent && !isShell(agent) ? Bot : SquareTerminal;
  return (
    <span className="agent-icon" title={agent?.label ?? id} aria-hidden>
      <Icon size={size} color={agent?.color} />
    </span>
  );
}
