/** An agent's accounts: listing them, reading the agent under one, and signing in. */

import { useQuery } from "@tanstack/react-query";
import { type Account, type Agent, api, bodyOf } from "../../core/api";
import { goToNode } from "../../core/store";
import { byIdOn } from "../projects/projects";
import { hasCapability } from "./catalog";

/** The CLI's own login, outside any account of ours. */
export const OWN_LOGIN = { id: "default", label: "Own login" };

export function accountsOf(agent: Agent, accounts: Account[]): Account[] {
  return hasCapability(agent, "accounts") ? accounts.filter(({ backend }) => backend === agent.backend) : [];
}

type AgentRef = Pick<Agent, "id" | "machine">;

export function fetchAgent(
  { id, machine }: AgentRef,
  account: string | undefined,
  signal?: AbortSignal,
): Promise<Agent> {
  return bodyOf(api.GET("/api/agents/{id}", { params: { path: { id }, query: { account, machine } }, signal }));
}

/** The agent with the models and the sign-in of one account, or of its active one. Undefined until that is known. */
export function useAgentWithAccount(agent: Agent, account: string | undefined): Agent | undefined {
  const isActive = account === undefined || account === agent.account;
  // An error is not shown: the account may just have been deleted, which the next catalog shows.
  const { data } = useQuery({
    queryKey: ["agents", agent.machine, agent.id, account],
    queryFn: ({ signal }) => fetchAgent(agent, account, signal),
    enabled: !isActive,
  });
  return isActive ? agent : data?.account === account ? data : undefined;
}

/** Opens the terminal that runs an agent's own login. `leave` closes whatever covers it. */
export async function signInToAgent({ id, machine }: AgentRef, account: string, leave: () => void): Promise<void> {
  const session = await bodyOf(api.POST("/api/agents/{id}/sign-in", { ...byIdOn(id, machine), body: { account } }));
  leave();
  goToNode(session.id);
}
