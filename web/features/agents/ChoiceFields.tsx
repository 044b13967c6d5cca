/** The fields for an agent's model, traits, permission mode and account, and the warnings below them. */
import { KeyRound, RefreshCw } from "lucide-react";
import { useState } from "react";
import { type Agent, api, useAction } from "#core";
import { Button, Callout, Options, Problem, SelectField, TextField, useAge } from "#core/ui";
import { onMachine } from "../projects/projects";
import { hasCapability, refreshCatalogOf, signInToAgent } from "./catalog";
import {
  type AgentPicker,
  CLI_DEFAULT,
  findModel,
  MODE_LABELS,
  MODEL_TRAITS,
  modeOption,
  takesTypedModel,
} from "./choices";

const KEEP = "keep";

interface Props {
  picker: AgentPicker;
  /** For a running session: the label of the option that keeps its current mode. */
  keptMode?: string;
}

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
          <Options items={model[list].map((id) => (id === CLI_DEFAULT ? { id, label: "standard" } : id))} />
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
          <Options items={modes.map(modeOption)} />
        </SelectField>
      )}
      {accounts.length > 0 && (
        <SelectField label="Account" value={account ?? ""} onChange={(id) => setPreference({ account: id })}>
          <option value="">Active ({activeAccount?.label})</option>
          <Options items={accounts} />
        </SelectField>
      )}
    </div>
  );
}

/** Shows what the user should know before this launch. */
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

/** Shows why an agent may not work, with a sign-in button if that would help. */
export function AgentProblem({ agent, onSignIn }: { agent: Agent; onSignIn?(): void }) {
  const { run, isPending, problem } = useAction();
  const start = () => signInToAgent(agent, agent.account, () => onSignIn?.());
  if (!agent.reason) return null;
  return (
    <>
      <Callout text={`${agent.label}: ${agent.reason}`}>
        {agent.auth === "signed_out" && hasCapability(agent, "sign_in") && (
          <Button onClick={() => run(start)}>{isPending ? "Opening…" : "Sign in"}</Button>
        )}
      </Callout>
      <Problem text={problem} />
    </>
  );
}

/** No model's id starts with a dash. */
const OTHER = "-other";

/** With `isBrief`, it says where the list came from only if that is not the CLI. */
export function ModelField({ picker, isBrief = false }: { picker: AgentPicker; isBrief?: boolean }) {
  const { agent, account, choices, preferences, setPreference } = picker;
  const { diagnostic } = agent.models;
  // Our Default is whatever the user's config gives. A CLI's own entry of that name ignores the config.
  const items = agent.models.items.map((each) => (each.id === CLI_DEFAULT ? { ...each, label: "Recommended" } : each));
  const [wantsToType, setWantsToType] = useState(false);
  const isTyping =
    takesTypedModel(agent) && (wantsToType || Boolean(choices.model && !findModel(items, choices.model)));

  function choose(id: string) {
    setWantsToType(id === OTHER);
    setPreference({ model: id === OTHER ? "" : id });
  }

  function type(model: string) {
    setWantsToType(true);
    setPreference({ model });
  }

  return (
    <div className="model-field">
      <div className="field-grid">
        <SelectField label="Model" value={isTyping ? OTHER : (choices.model ?? "")} onChange={choose}>
          <option value="">Default</option>
          <Options group="Current" items={items.filter((model) => !model.legacy)} />
          <Options group="Legacy" items={items.filter((model) => model.legacy)} />
          {takesTypedModel(agent) && <option value={OTHER}>Type an id…</option>}
        </SelectField>
        {isTyping && <TextField label="Model id" value={preferences.model ?? ""} onChange={type} />}
      </div>
      <ModelListStatus agent={agent} account={account} isBrief={isBrief} />
      {diagnostic && <Callout text={diagnostic} />}
    </div>
  );
}

function ModelListStatus({ agent, account, isBrief }: { agent: Agent; account?: string; isBrief: boolean }) {
  const { run, isPending, problem } = useAction();
  const { source, listed_at } = agent.models;
  const body = { agent: agent.id, account, folder: agent.folder ?? undefined };
  const refresh = () =>
    api.POST("/api/agents/refresh", { ...onMachine(agent.machine), body }).then(() => refreshCatalogOf(agent.machine));
  return (
    <>
      <div className="list-state spread hint">
        <p>
          {source === "runtime" && listed_at && !isBrief && <ListedAt by={agent.label} at={listed_at} />}
          {source === "fallback" && `A fallback list, not from ${agent.label}. It may be out of date.`}
          {source === "none" && `${agent.label} has listed no models.`}
        </p>
        <button
          className="row ghost"
          type="button"
          aria-live="polite"
          title="Ask the agent for its models again"
          onClick={() => run(refresh)}
        >
          <RefreshCw size={12} />
          {isPending || agent.refreshing ? "Refreshing…" : "Refresh"}
        </button>
      </div>
      <Problem text={problem} />
    </>
  );
}

function ListedAt({ by, at }: { by: string; at: string }) {
  const age = useAge(at);
  return `Listed by ${by} ${age === "now" ? "just now" : `${age} ago`}.`;
}
