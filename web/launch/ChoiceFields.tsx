import { SelectField } from "../ui/fields";
import { MODE_LABELS, TRAITS } from "./choices";
import type { Picker } from "./useChoices";

const KEEP = "keep";

interface Props {
  picker: Picker;
  /** For a running session: the label of the option that leaves its mode alone, which no wish stands for. */
  keptMode?: string;
}

/** Traits, permission mode and account, each only where there is something to choose. */
export function ChoiceFields({ picker, keptMode }: Props) {
  const { agent, model, modes, choices, accounts, account, activeAccount, wish, wishTraits } = picker;
  const usualMode = agent.default_permission_mode;
  const isKept = keptMode && picker.wishes.permission_mode === undefined;
  return (
    <div className="field-grid">
      {TRAITS.filter(({ list }) => model[list].length > 0).map(({ name, list, label }) => (
        <SelectField
          key={name}
          label={label}
          value={choices[name] ?? ""}
          onChange={(value) => wishTraits({ [name]: value })}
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
          onChange={(mode) => wish({ permission_mode: mode === KEEP ? undefined : mode })}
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
        <SelectField label="Account" value={account ?? ""} onChange={(id) => wish({ account: id })}>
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
