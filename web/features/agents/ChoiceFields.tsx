/** The fields for an agent's traits, permission mode and account, and the warnings shown below them. */

import { KeyRound } from "lucide-react";
import { type Agent, useAction } from "../../core/api";
import { Callout, Problem, SelectField } from "../../core/ui";
import { signInToAgent } from "./accounts";
import { hasCapability } from "./catalog";
import { MODE_LABELS, MODEL_TRAITS } from "./choices";
import type { AgentPicker } from "./useAgentPicker";

const KEEP = "keep";

interface Props {
  picker: AgentPicker;
  /** For a running session: the label of the option that leaves its mode alone, which no wish stands for. */
  keptMode?: string;
}

/** Traits, permission mode and account, each only where there is something to choose. */
export function ChoiceFields({ picker, keptMode }: Props) {
  const { agent, model, modes, choices, accounts, account, activeAccount, setPreference, setTraits } = picker;
  const usualMode = agent.default_permission_mode;
  const isKept = keptMode && picker.preferences.permission_mode === undefined;
  return (
    <div className="field-grid">
      {MODEL_TRAITS.filter(({ list }) => model[list].length > 0).map(({ name, list, label }) => (
        <SelectField
          key={name}
          label={label}
          value={choices[name] ?? ""}
          onChange={(value) => setTraits({ [name]: value })}
        >
          <option value="">Default</option>
          {model[list].map((value) => (
            <option key={value}>{value}</option>
          ))}
        </SelectField>
      ))}
      {modes.length > 0 && (
        <SelectField
          label="Permissions"
          value={isKept ? KEEP : (choices.permission_mode ?? "")}
          onChange={(mode) => setPreference({ permission_mode: mode === KEEP ? undefined : mode })}
        >
          {keptMode && <option value={KEEP}>{keptMode}</option>}
          <option value="">{usualMode ? `Default (${MODE_LABELS[usualMode]})` : "Default"}</option>
          {modes.map((mode) => (
            <option key={mode} value={mode}>
              {MODE_LABELS[mode]}
            </option>
          ))}
        </SelectField>
      )}
      {accounts.length > 0 && (
        <SelectField label="Account" value={account ?? ""} onChange={(id) => setPreference({ account: id })}>
          <option value="">Active ({activeAccount?.label})</option>
          {accounts.map(({ id, label }) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
        </SelectField>
      )}
    </div>
  );
}

/** What the user should know before this launch. */
export function LaunchWarnings({ picker: { agent, dropped }, onSignIn }: { picker: AgentPicker; onSignIn?(): void }) {
  return (
    <>
      <AgentProblem key={agent.id} agent={agent} onSignIn={onSignIn} />
      {agent.api_key_variable && (
        <Callout
          icon={KeyRound}
          text={`It inherits the API key in \`${agent.api_key_variable}\`, which may be billed.`}
        />
      )}
      {dropped.length > 0 && <Callout text={`Not available, so the default is used: ${dropped.join(", ")}.`} />}
    </>
  );
}

/** Why an agent may not work, with the way to sign in if that is why. */
export function AgentProblem({ agent, onSignIn }: { agent: Agent; onSignIn?(): void }) {
  const { run, isPending, problem } = useAction();
  const start = () => signInToAgent(agent, agent.account, () => onSignIn?.());
  if (!agent.reason) return null;
  return (
    <>
      <Callout text={`${agent.label}: ${agent.reason}`}>
        {agent.auth === "signed_out" && hasCapability(agent, "sign_in") && (
          <button type="button" className="button" onClick={() => run(start)}>
            {isPending ? "Opening…" : "Sign in"}
          </button>
        )}
      </Callout>
      <Problem text={problem} />
    </>
  );
}
