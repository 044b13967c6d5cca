/** The form that adds or edits an agent in the config file. */

import { type SubmitEvent, useState } from "react";
import { type Config, useAction } from "../../core/api";
import { Problem, SelectField, TextField } from "../../core/ui";
import { MODE_LABELS } from "./choices";
import { type ConfiguredAgent, changeAgent } from "./config";
import { ArgumentsField, toEnv, toRows, VariablesField } from "./listFields";

interface Props {
  config: Config;
  /** Left out for a new one. */
  agent?: ConfiguredAgent;
  onDone(): void;
}

export function AgentForm({ config, agent, onDone }: Props) {
  const { entry = {}, builtIn } = agent ?? {};
  const [id, setId] = useState(agent?.id ?? "");
  const [label, setLabel] = useState(entry.label ?? "");
  const [base, setBase] = useState(entry.base ?? "");
  const [command, setCommand] = useState(entry.command ?? "");
  const [mode, setMode] = useState<string>(entry.permission_mode ?? "");
  const [args, setArgs] = useState(() => toRows((entry.args ?? []).map((value) => ["", value])));
  const [env, setEnv] = useState(() => toRows(Object.entries(entry.env ?? {})));
  const { run, isPending, problem } = useAction();

  const backend = builtIn ?? config.built_ins.find((each) => each.id === base);
  // The file may name its base by an alias, whose modes we don't know.
  const isAlias = Boolean(base) && !backend;
  const modes = backend?.permission_modes ?? (isAlias && entry.permission_mode ? [entry.permission_mode] : []);
  const permissionMode = modes.find((each) => each === mode) ?? null;

  async function save() {
    if (!agent && Object.hasOwn(config.agents, id)) throw new Error(`There is already an agent “${id}”.`);
    await changeAgent(id, Boolean(builtIn), {
      label: label.trim() || null,
      command: command.trim() || null,
      args: args.map(({ value }) => value),
      env: toEnv(env),
      permission_mode: permissionMode,
      ...(!builtIn && { base: base || null }),
    });
    onDone();
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    run(save);
  }

  return (
    <form className="agent-form" data-edited onSubmit={submit}>
      <h3>{agent ? `Edit ${agent.label}` : "New agent"}</h3>
      <div className="field-grid">
        {!agent && (
          <TextField
            label="Id"
            placeholder="my-agent"
            title="A letter or a digit, then more of those, _, . or -"
            pattern="[\p{L}\p{N}_][\p{L}\p{N}_.\-]*"
            maxLength={64}
            required
            autoFocus
            value={id}
            onChange={setId}
          />
        )}
        <TextField
          label="Label"
          placeholder={builtIn?.label ?? id}
          autoFocus={Boolean(agent)}
          value={label}
          onChange={setLabel}
        />
      </div>
      <TextField
        label="Command"
        className="path"
        placeholder={builtIn?.command ?? (id || "A name on the PATH, or a full path")}
        value={command}
        onChange={setCommand}
      />
      <div className="field-grid">
        {!builtIn && (
          <SelectField label="Based on" value={base} onChange={setBase}>
            <option value="">Nothing: run it as it is</option>
            {isAlias && <option>{base}</option>}
            {config.built_ins.map((each) => (
              <option key={each.id} value={each.id}>
                {each.label}
              </option>
            ))}
          </SelectField>
        )}
        {modes.length > 0 && (
          <SelectField label="Default permissions" value={permissionMode ?? ""} onChange={setMode}>
            <option value="">The CLI’s default</option>
            {modes.map((each) => (
              <option key={each} value={each}>
                {MODE_LABELS[each]}
              </option>
            ))}
          </SelectField>
        )}
      </div>
      <ArgumentsField rows={args} onChange={setArgs} />
      <VariablesField rows={env} onChange={setEnv} />
      <footer>
        <Problem text={problem} />
        <button type="button" className="button" onClick={onDone}>
          Cancel
        </button>
        <button type="submit" className="button primary">
          {isPending ? "Saving…" : "Save"}
        </button>
      </footer>
    </form>
  );
}
