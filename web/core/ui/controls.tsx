/** Basic controls: icon buttons, form fields and key hints. */

import type { LucideIcon } from "lucide-react";
import { type ComponentProps, type MouseEvent, useId } from "react";
import { formatKeys } from "../keyboard";
import { isMac } from "./environment";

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

/** As a button's `onMouseDown`, it leaves the keyboard in whichever terminal has it. */
export function keepFocus(event: MouseEvent): void {
  event.preventDefault();
}

type FieldProps<Tag extends "input" | "select"> = Omit<ComponentProps<Tag>, "onChange"> & {
  label: string;
  onChange(value: string): void;
};

/** For an input that takes ids and paths, which a browser must not correct. */
export const VERBATIM = { autoCapitalize: "off", autoComplete: "off", autoCorrect: "off", spellCheck: false };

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

/** A hint beside a control, and no part of its name. */
export function KeyHint({ keys }: { keys: string | undefined }) {
  if (!keys) return null;
  return (
    <kbd className="keys" aria-hidden>
      {formatKeys(keys, isMac)}
    </kbd>
  );
}
