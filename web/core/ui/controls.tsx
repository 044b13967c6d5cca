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

type FieldProps<Tag extends "input" | "select"> = Omit<ComponentProps<Tag>, "onChange"> & {
  label: string;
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

export function TextField({ label, onChange, ...props }: FieldProps<"input">) {
  return (
    <label className="field">
      {label}
      <input {...VERBATIM} {...props} onChange={(event) => onChange(event.target.value)} />
    </label>
  );
}

export function SelectField({ label, onChange, ...props }: FieldProps<"select">) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select id={id} {...props} onChange={(event) => onChange(event.target.value)} />
    </div>
  );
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
