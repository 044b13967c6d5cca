/** The form that adds or edits an agent in the config file. */
import { Eye, EyeOff, Plus, X } from "lucide-react";
import { type ComponentProps, type ComponentType, useRef, useState } from "react";
import { type Config, useAction, useDraft } from "#core";
import { Button, Form, IconButton, Options, Problem, SelectField, TextField, TextInput } from "#core/ui";
import { useCurrentProject } from "../projects/projects";
import { modeOption } from "./choices";
import { type ConfiguredAgent, changeAgent } from "./config";

interface Props {
  config: Config;
  /** Omitted for a new agent. */
  agent?: ConfiguredAgent;
  onDone(): void;
}

export function AgentForm({ config, agent, onDone }: Props) {
  const { entry = {}, builtIn } = agent ?? {};
  const name = `agent.${useCurrentProject().machine}.${agent?.id ?? ""}`;
  const [form, edit, discard] = useDraft(name, {
    id: agent?.id ?? "",
    label: entry.label ?? "",
    base: entry.base ?? "",
    command: entry.command ?? "",
    mode: (entry.permission_mode ?? "") as string,
  });
  const { id, label, base, command, mode } = form;
  // These may hold a key, which must never reach the disk. So may a name, into which `NAME=value` was pasted.
  const [{ args, env }, editSecrets, discardSecrets] = useDraft(
    `${name}.secrets`,
    { args: toRows((entry.args ?? []).map((value) => ["", value])), env: toRows(Object.entries(entry.env ?? {})) },
    { isSecret: true },
  );
  const { run, isPending, problem } = useAction();

  const backend = builtIn ?? config.built_ins.find((each) => each.id === base);
  // The file may name its base by an alias, whose modes we don't know.
  const isAlias = Boolean(base) && !backend;
  const modes = backend?.permission_modes ?? (isAlias && entry.permission_mode ? [entry.permission_mode] : []);
  const permissionMode = modes.find((each) => each === mode) ?? null;

  async function save() {
    if (!agent && Object.hasOwn(config.agents, id))
      throw new Error(`There is already an agent “${id}”. Choose another id.`);
    await changeAgent(id, Boolean(builtIn), {
      label: label.trim() || null,
      command: command.trim() || null,
      args: args.map(({ value }) => value),
      env: toEnv(env),
      permission_mode: permissionMode,
      ...(!builtIn && { base: base || null }),
    });
    finish();
  }

  function finish() {
    discard();
    discardSecrets();
    onDone();
  }

  return (
    <Form data-edited onSubmit={() => run(save)}>
      <h3>{agent ? `Edit ${agent.label}` : "New agent"}</h3>
      <div className="field-grid">
        {!agent && (
          <TextField
            label="Id"
            placeholder="my-agent"
            title="A letter or a digit, then more of those, _, . or -"
            pattern="[\p{L}\p{N}_][\p{L}\p{N}_.\-]*"
            required
            autoFocus
            value={id}
            onChange={(id) => edit({ id })}
          />
        )}
        <TextField
          label="Label"
          placeholder={builtIn?.label ?? id}
          autoFocus={Boolean(agent)}
          value={label}
          onChange={(label) => edit({ label })}
        />
      </div>
      <TextField
        label="Command"
        className="path"
        placeholder={backend?.command ?? (id || "A name on the PATH, or a full path")}
        value={command}
        onChange={(command) => edit({ command })}
      />
      <div className="field-grid">
        {!builtIn && (
          <SelectField label="Based on" value={base} onChange={(base) => edit({ base })}>
            <option value="">Nothing: run it as it is</option>
            {isAlias && <option>{base}</option>}
            <Options items={config.built_ins} />
          </SelectField>
        )}
        {modes.length > 0 && (
          <SelectField label="Default permissions" value={permissionMode ?? ""} onChange={(mode) => edit({ mode })}>
            <option value="">The CLI’s default</option>
            <Options items={modes.map(modeOption)} />
          </SelectField>
        )}
      </div>
      <List
        legend="Arguments: one in each box, without shell quotes"
        noun="argument"
        Row={Argument}
        rows={args}
        onChange={(args) => editSecrets({ args })}
      />
      <List
        legend="Environment variables"
        noun="variable"
        Row={Variable}
        rows={env}
        onChange={(env) => editSecrets({ env })}
      />
      <footer>
        <Problem text={problem} />
        <Button onClick={finish}>Cancel</Button>
        <Button type="submit" variant="primary">
          {isPending ? "Saving…" : "Save"}
        </Button>
      </footer>
    </Form>
  );
}

/** The server sends this in place of a saved value, and keeps the value when it gets this back. */
const MASK = "***";

/** A variable, or an argument, which has no name. */
interface ListRow {
  key: number;
  name: string;
  value: string;
  wasSaved?: boolean;
}

function toRows(pairs: [string, string][]): ListRow[] {
  return pairs.map(([name, value], key) => ({ key, name, value, wasSaved: value === MASK }));
}

function toEnv(rows: ListRow[]): Record<string, string> {
  const pairs = rows.filter(({ name, value }) => name || value).map(({ name, value }) => [name.trim(), value] as const);
  const names = pairs.map(([name]) => name);
  if (names.includes("")) throw new Error("A variable has a value but no name. Name it, or remove it.");
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw new Error(`The variable \`${twice}\` is there twice. Remove one.`);
  return Object.fromEntries(pairs);
}

interface RowProps {
  row: ListRow;
  number: number;
  isNew: boolean;
  edit(change: Partial<ListRow>): void;
}

function Argument({ row, number, isNew, edit }: RowProps) {
  return (
    <Input
      aria-label={`Argument ${number}`}
      placeholder="(empty)"
      autoFocus={isNew}
      value={row.value}
      onChange={(value) => edit({ value })}
    />
  );
}

function Variable({ row, number, isNew, edit }: RowProps) {
  const [isShown, setShown] = useState(false);
  const { wasSaved } = row;
  const isSaved = wasSaved && row.value === MASK;
  return (
    <>
      <Input
        aria-label={`Name ${number}`}
        placeholder="NAME"
        autoFocus={isNew}
        value={row.name}
        onChange={(name) => edit({ name })}
      />
      <Input
        aria-label={`Value ${number}`}
        placeholder={isSaved ? "Saved" : "value"}
        type={isShown ? "text" : "password"}
        // Otherwise a browser fills in the token that it saved for the login page.
        autoComplete="new-password"
        value={isSaved ? "" : row.value}
        onChange={(value) => edit({ value: value || (wasSaved ? MASK : "") })}
      />
      {isSaved ? (
        <span className="icon-button" inert />
      ) : (
        <IconButton
          icon={isShown ? EyeOff : Eye}
          label={`${isShown ? "Hide" : "Show"} value ${number}`}
          onClick={() => setShown(!isShown)}
        />
      )}
    </>
  );
}

const Input = (props: ComponentProps<typeof TextInput>) => <TextInput className="path" {...props} />;

interface ListProps {
  legend: string;
  noun: string;
  Row: ComponentType<RowProps>;
  rows: ListRow[];
  onChange(rows: ListRow[]): void;
}

function List({ legend, noun, Row, rows, onChange }: ListProps) {
  const addButton = useRef<HTMLButtonElement>(null);
  const [added, setAdded] = useState<number>();

  function add() {
    const key = (rows.at(-1)?.key ?? 0) + 1;
    setAdded(key);
    onChange([...rows, { key, name: "", value: "" }]);
  }

  function remove(row: ListRow) {
    addButton.current?.focus();
    onChange(rows.filter((other) => other !== row));
  }

  return (
    <fieldset className="field list-field">
      <legend>{legend}</legend>
      {rows.map((row, index) => (
        <div key={row.key} className="row">
          <Row
            row={row}
            number={index + 1}
            isNew={row.key === added}
            edit={(change) => onChange(rows.with(index, { ...row, ...change }))}
          />
          <IconButton icon={X} label={`Remove ${noun} ${index + 1}`} onClick={() => remove(row)} />
        </div>
      ))}
      <Button ref={addButton} onClick={add}>
        <Plus size={13} />
        Add {noun}
      </Button>
    </fieldset>
  );
}
