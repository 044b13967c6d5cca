/** Basic controls: buttons, forms, fields and key hints. */
import type { LucideIcon } from "lucide-react";
import { type ComponentProps, type MouseEvent, type SyntheticEvent, useId } from "react";
import { formatKeys } from "../keyboard";
import { isMac } from "./environment";

/** A button with a label. `variant` is a class name, such as "primary" or "destructive". */
export function Button({ variant, ...props }: ComponentProps<"button"> & { variant?: string }) {
  return <button type="button" className={variant ? `button ${variant}` : "button"} {...props} />;
}

interface Props extends ComponentProps<"button"> {
  icon: LucideIcon;
  label: string;
}

export function IconButton({ icon: Icon, label, ...props }: Props) {
  return (
    <button type="button" className="icon-button nodrag" aria-label={label} title={label} {...props}>
      <Icon size={15} />
    </button>
  );
}

/** As a button's `onMouseDown`, this leaves the focus where it is, such as in a terminal. */
export function keepFocus(event: MouseEvent): void {
  event.preventDefault();
}

type ValueProps<Tag extends "input" | "select"> = Omit<ComponentProps<Tag>, "onChange"> & {
  onChange(value: string): void;
};

/** Props for an input that takes ids or paths, which a browser must not correct. */
export const VERBATIM = { autoCapitalize: "none", autoComplete: "off", autoCorrect: "off", spellCheck: false };

export function Form({ onSubmit, ...props }: Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit?(): void }) {
  function submit(event: SyntheticEvent) {
    event.preventDefault();
    onSubmit?.();
  }
  return <form onSubmit={submit} {...props} />;
}

export function TextInput({ onChange, ...props }: ValueProps<"input">) {
  return <input {...VERBATIM} {...props} onChange={(event) => onChange(event.target.value)} />;
}

export function TextField({ label, onChange, ...props }: ValueProps<"input"> & { label: string }) {
  return (
    <label className="field">
      {label}
      <input {...VERBATIM} {...props} onChange={(event) => onChange(event.target.value)} />
    </label>
  );
}

export function SelectField({ label, onChange, ...props }: ValueProps<"select"> & { label: string }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select id={id} {...props} onChange={(event) => onChange(event.target.value)} />
    </div>
  );
}

type Option = string | { id: string; label: string };

/** A select's options. With `group`, they are listed under that heading, unless there are none. */
export function Options({ items, group }: { items: readonly Option[]; group?: string }) {
  const options = items.map((item) => {
    const { id, label } = typeof item === "string" ? { id: item, label: item } : item;
    return (
      <option key={id} value={id}>
        {label}
      </option>
    );
  });
  return group === undefined ? options : items.length > 0 && <optgroup label={group}>{options}</optgroup>;
}

/** Shows a shortcut beside a control, without adding to its accessible name. */
export function KeyHint({ keys }: { keys: string | undefined }) {
  if (!keys) return null;
  return (
    <kbd className="keys" aria-hidden>
      {formatKeys(keys, isMac)}
    </kbd>
  );
}

/** As a `ref`, this scrolls an element into view when it appears. */
export const scrollIntoView = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });
