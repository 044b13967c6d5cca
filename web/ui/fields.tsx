import { type ComponentProps, useId } from "react";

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
