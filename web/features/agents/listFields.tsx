/** Editable lists for an agent's arguments and environment variables. */

import { Eye, EyeOff, Plus, X } from "lucide-react";
import { type ComponentProps, type ReactNode, useRef, useState } from "react";
import { IconButton, VERBATIM } from "../../core/ui";

/** What the server sends in place of a saved value, and takes to mean that it stays. */
const MASK = "***";

/** A variable, or an argument, which has no name. */
interface ListRow {
  key: number;
  name: string;
  value: string;
  isNew?: boolean;
}

interface Props {
  rows: ListRow[];
  onChange(rows: ListRow[]): void;
}

export function toRows(pairs: [string, string][]): ListRow[] {
  return pairs.map(([name, value], key) => ({ key, name, value }));
}

export function toEnv(rows: ListRow[]): Record<string, string> {
  const pairs = rows.filter(({ name, value }) => name || value).map(({ name, value }) => [name.trim(), value] as const);
  const names = pairs.map(([name]) => name);
  if (names.includes("")) throw new Error("A variable has a value but no name.");
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw new Error(`The variable \`${twice}\` is there twice.`);
  return Object.fromEntries(pairs);
}

export function ArgumentsField(props: Props) {
  return (
    <List {...props} legend="Arguments: one in each box, without shell quotes" noun="argument">
      {(row, number, edit) => (
        <Input
          aria-label={`Argument ${number}`}
          placeholder="(empty)"
          autoFocus={row.isNew}
          value={row.value}
          onEdit={(value) => edit({ value })}
        />
      )}
    </List>
  );
}

export function VariablesField(props: Props) {
  return (
    <List {...props} legend="Environment variables" noun="variable">
      {(row, number, edit) => <Variable row={row} number={number} edit={edit} />}
    </List>
  );
}

type Edit = (change: Partial<ListRow>) => void;

function Variable({ row, number, edit }: { row: ListRow; number: number; edit: Edit }) {
  const [isShown, setShown] = useState(false);
  const [wasSaved] = useState(row.value === MASK);
  const isSaved = wasSaved && row.value === MASK;
  return (
    <>
      <Input
        aria-label={`Name ${number}`}
        placeholder="NAME"
        autoFocus={row.isNew}
        value={row.name}
        onEdit={(name) => edit({ name })}
      />
      <Input
        aria-label={`Value ${number}`}
        placeholder={isSaved ? "Saved" : "value"}
        type={isShown ? "text" : "password"}
        // Or a browser fills in the token that it keeps for the sign-in page.
        autoComplete="new-password"
        value={isSaved ? "" : row.value}
        onEdit={(value) => edit({ value: value || (wasSaved ? MASK : "") })}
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

function Input({ onEdit, ...props }: ComponentProps<"input"> & { onEdit(value: string): void }) {
  return <input className="path" {...VERBATIM} {...props} onChange={(event) => onEdit(event.target.value)} />;
}

interface ListProps extends Props {
  legend: string;
  noun: string;
  children(row: ListRow, number: number, edit: Edit): ReactNode;
}

function List({ rows, onChange, legend, noun, children }: ListProps) {
  const addButton = useRef<HTMLButtonElement>(null);
  const add = () => onChange([...rows, { key: (rows.at(-1)?.key ?? 0) + 1, name: "", value: "", isNew: true }]);

  function remove(row: ListRow) {
    addButton.current?.focus();
    onChange(rows.filter((other) => other !== row));
  }

  return (
    <fieldset className="field list-field">
      <legend>{legend}</legend>
      {rows.map((row, index) => (
        <div key={row.key}>
          {children(row, index + 1, (change) => onChange(rows.with(index, { ...row, ...change })))}
          <IconButton icon={X} label={`Remove ${noun} ${index + 1}`} onClick={() => remove(row)} />
        </div>
      ))}
      <button ref={addButton} type="button" className="button" onClick={add}>
        <Plus size={13} />
        Add {noun}
      </button>
    </fieldset>
  );
}
