import { KeyRound } from "lucide-react";
import { Note } from "../ui/Note";
import { AgentReason } from "./AgentReason";
import type { Picker } from "./useChoices";

/** What the user should know before this launch. */
export function Cautions({ picker: { agent, dropped } }: { picker: Picker }) {
  return (
    <>
      <AgentReason key={agent.id} agent={agent} />
      {agent.api_key_variable && (
        <Note icon={KeyRound} text={`It inherits the API key in \`${agent.api_key_variable}\`, which may be billed.`} />
      )}
      {dropped.length > 0 && <Note text={`Not on offer, so left at the default: ${dropped.join(", ")}.`} />}
    </>
  );
}
