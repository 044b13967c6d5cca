/** Works out valid launch choices (model, traits, permission mode) from the user's preferences. */
import type { Agent, Mode, Model } from "../../core/api";

export const MODEL_TRAITS = [
  { name: "effort", list: "efforts", label: "Effort" },
  { name: "model_mode", list: "modes", label: "Model mode" },
  { name: "service_tier", list: "service_tiers", label: "Service tier" },
  { name: "context_window", list: "context_windows", label: "Context window" },
] as const;

export const MODE_LABELS: Record<Mode, string> = {
  manual: "Ask first",
  accept_edits: "Accept edits",
  auto: "Auto",
  plan: "Plan",
  bypass: "Bypass all checks",
};

export type Traits = Partial<Record<(typeof MODEL_TRAITS)[number]["name"], string>>;

/** What the user last chose for one agent, valid or not. */
export interface Preferences {
  model?: string;
  permission_mode?: string;
  account?: string;
  /** By model, with "" for none. */
  traits?: Record<string, Traits>;
}

/** One that is left out is left to the CLI. */
export interface Choices extends Traits {
  model?: string;
  permission_mode?: Mode;
}

export type AgentOptions = Pick<Agent, "capabilities" | "models" | "permission_modes">;

export function findModel(models: Model[], id: string | null | undefined): Model | undefined {
  if (!id) return undefined;
  return models.find((model) => model.id === id) ?? models.find((model) => model.aliases.includes(id));
}

export function takesTypedModel({ capabilities, models }: AgentOptions): boolean {
  return capabilities.includes("models") && models.source !== "runtime";
}

/** The wishes that the agent can meet, what there is to choose from beside them, and those that it can't meet. */
export function resolveChoices(offer: AgentOptions, preferences: Preferences) {
  const dropped: string[] = [];
  function keep<Value extends string>(setPreference: string | undefined, valid: readonly Value[]): Value | undefined {
    const value = valid.find((each) => each === setPreference);
    if (setPreference && !value) dropped.push(setPreference);
    return value;
  }

  const typed = preferences.model?.trim();
  const listed = findModel(offer.models.items, typed);
  const id = listed?.id ?? keep(typed, typed && takesTypedModel(offer) ? [typed] : []);
  const model = listed ?? offer.models.unnamed;
  const modes = offer.permission_modes.filter((mode) => !model.refused_permission_modes.includes(mode));
  const choices: Choices = { model: id, permission_mode: keep(preferences.permission_mode, modes) };
  for (const { name, list } of MODEL_TRAITS) choices[name] = keep(preferences.traits?.[id ?? ""]?.[name], model[list]);
  return { choices, model, modes, dropped };
}

/** The wishes to keep after a launch: those that it used, and the traits of other models. */
export function preferencesAfterLaunch(
  preferences: Preferences,
  { model, permission_mode, ...traits }: Choices,
  account?: string,
): Preferences {
  return { model, permission_mode, account, traits: { ...preferences.traits, [model ?? ""]: traits } };
}

export function isPreferences(value: unknown): value is Preferences {
  if (typeof value !== "object" || value === null) return false;
  const { traits = {}, ...names } = value as Record<string, unknown>;
  return typeof traits === "object" && Object.values(names).every((name) => typeof name === "string");
}
