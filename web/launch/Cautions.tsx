import { KeyRound } from "lucide-react";
import { Problem } from "../ui/Message";
import { Note } from "../ui/Note";
import { useAction } from "../ui/useAction";
import { signIn } from "./accounts";
import { can } from "./catalog";
import { setLaunchDialogOpen } from "./launch";
import type { Picker } from "./useChoices";

/** What the user should know before this launch. */
export function Cautions({ picker: { agent, dropped } }: { picker: Picker }) {
  const { run, isPending, problem } = useAction();
  const start = () => signIn(agent.id, agent.account, () => setLaunchDialogOpen(false));
  return (
    <>
      {agent.reason && (
        <Note text={`${agent.label}: ${agent.reason}`}>
          {agent.auth === "signed_out" && can(agent, "sign_in") && (
            <button type="button" className="button" onClick={() => run(start)}>
              {isPending ? "Opening…" : "Sign in"}
            </button>
          )}
        </Note>
      )}
      <Problem text={problem} />
      {agent.api_key_variable && (
        <Note icon={KeyRound} text={`It will be billed to the API key in \`${agent.api_key_variable}\`.`} />
      )}
      {dropped.length > 0 && <Note text={`No longer on offer, so left at the default: ${dropped.join(", ")}.`} />}
    </>
  );
}
