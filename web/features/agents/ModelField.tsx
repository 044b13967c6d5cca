/** The field that picks a model, with the source and age of its list. */

import { RefreshCw } from "lucide-react";
import { useState } from "react";
import { type Agent, api, type Model, useAction } from "../../core/api";
import { Callout, Problem, SelectField, TextField, useAge } from "../../core/ui";
import { onMachine } from "../projects/projects";
import { refreshCatalogOf } from "./catalog";
import { findModel, takesTypedModel } from "./choices";
import type { AgentPicker } from "./useAgentPicker";

/** No model's id starts with a dash. */
const OTHER = "-other";

export function ModelField({
  picker: { agent, account, choices, preferences, setPreference },
}: {
  picker: AgentPicker;
}) {
  const { items, diagnostic } = agent.models;
  const [wantsToType, setWantsToType] = useState(false);
  const isTyping =
    takesTypedModel(agent) && (wantsToType || Boolean(choices.model && !findModel(items, choices.model)));
  const current = items.filter((model) => !model.legacy);
  const legacy = items.filter((model) => model.legacy);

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
          <ModelGroup label="Current" models={current} />
          <ModelGroup label="Legacy" models={legacy} />
          {takesTypedModel(agent) && <option value={OTHER}>Type an id…</option>}
        </SelectField>
        {isTyping && <TextField label="Model id" maxLength={200} value={preferences.model ?? ""} onChange={type} />}
      </div>
      <ModelListStatus agent={agent} account={account} />
      {diagnostic && <Callout text={diagnostic} />}
    </div>
  );
}

function ModelGroup({ label, models }: { label: string; models: Model[] }) {
  if (models.length === 0) return null;
  return (
    <optgroup label={label}>
      {models.map((model) => (
        <option key={model.id} value={model.id}>
          {model.label}
        </option>
      ))}
    </optgroup>
  );
}

function ModelListStatus({ agent, account }: { agent: Agent; account?: string }) {
  const { run, isPending, problem } = useAction();
  const { source, listed_at } = agent.models;
  const refresh = () =>
    api
      .POST("/api/agents/refresh", { ...onMachine(agent.machine), body: { agent: agent.id, account } })
      .then(() => refreshCatalogOf(agent.machine));
  return (
    <>
      <div className="list-state hint">
        <p>
          {source === "runtime" && listed_at && <Listed by={agent.label} at={listed_at} />}
          {source === "fallback" && `A fallback list, not from ${agent.label}. It may be out of date.`}
          {source === "none" && `${agent.label} has listed no models.`}
        </p>
        <button type="button" aria-live="polite" onClick={() => run(refresh)}>
          <RefreshCw size={12} />
          {isPending || agent.refreshing ? "Refreshing…" : "Refresh"}
        </button>
      </div>
      <Problem text={problem} />
    </>
  );
}

function Listed({ by, at }: { by: string; at: string }) {
  const age = useAge(at);
  return `Listed by ${by} ${age === "now" ? "just now" : `${age} ago`}.`;
}
