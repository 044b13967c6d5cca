import { TriangleAlert } from "lucide-react";
import type { Agent } from "../api/types";
import { AgentIcon } from "./AgentIcon";

/** An agent on a button, marked if it may not work. */
export function AgentLabel({ agent, size }: { agent: Agent; size?: number }) {
  return (
    <>
      <AgentIcon id={agent.id} size={size} />
      <span className="truncate">{agent.label}</span>
      {agent.reason && <TriangleAlert size={13} className="agent-warning" />}
    </>
  );
}
