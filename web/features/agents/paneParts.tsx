/** The badges and the hint that the Agents and Accounts settings share. */
import { CircleCheck, CircleDashed, CircleOff, TriangleAlert } from "lucide-react";
import type { Agent } from "#core";
import { Badge } from "#core/ui";
import { LOCAL, useMachineStore } from "../machines";
import { useCurrentProject } from "../projects/projects";

export function AgentState({ agent, isEnabled }: { agent?: Agent; isEnabled: boolean }) {
  if (!isEnabled) return <Badge icon={CircleOff} word="Disabled" />;
  if (agent?.availability === "missing") return <Badge icon={CircleOff} word="Not installed" />;
  if (!agent || (agent.refreshing && !agent.health)) return <Badge icon={CircleDashed} word="Checking…" />;
  if (agent.availability === "unknown") return <Badge icon={TriangleAlert} tone="waiting" word="May not work" />;
  if (agent.auth === "signed_out") return <AuthState agent={agent} />;
  return <Badge icon={CircleCheck} tone="done" word="Ready" />;
}

export function AuthState({ agent }: { agent?: Agent }) {
  if (agent?.auth === "signed_in") return <Badge icon={CircleCheck} tone="done" word="Signed in" />;
  if (agent?.auth === "signed_out") return <Badge icon={TriangleAlert} tone="waiting" word="Signed out" />;
  return <Badge icon={CircleDashed} word={!agent || agent.refreshing ? "Checking…" : "Not known"} />;
}

export function MachineHint() {
  const { machine } = useCurrentProject();
  if (!useMachineStore(({ machines }) => machines.length > 0)) return null;
  const name = machine === LOCAL ? "this server’s own machine" : <strong>{machine}</strong>;
  return <p>These are on {name}. To see another machine’s, go to one of its projects.</p>;
}
