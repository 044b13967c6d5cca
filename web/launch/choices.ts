import type { Agent, Mode, Model } from "../api/types";

export const TRAITS = [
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

export type Traits = Partial<Record<(typeof TRAITS)[number]["name"], string>>;

/** What the user last chose for one agent, valid or not. */
export interface Wishes {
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

export type Offer = Pick<Agent, "capabilities" | "models" | "permission_modes">;

export function findModel(models: Model[], id: string | null | undefined): Model | undefined {
  if (!id) return undefined;
  return models.find((model) => model.id === id) ?? models.find((model) => model.aliases.includes(id));
}

export function takesTypedModel({ capabilities, models }: Offer): boolean {
  return capabilities.includes("models") && models.source !== "runtime";
}

/** The wishes that the agent can meet, what there is to choose from beside them, and those that it can't meet. */
export function settle(offer: Offer, wishes: Wishes) {
  const dropped: string[] = [];
  function keep<Value extends string>(wish: string | undefined, valid: readonly Value[]): Value | undefined {
    const value = valid.find((each) => each === wish);
    if (wish && !value) dropped.push(wish);
    return value;
  }

  const typed = wishes.model?.trim();
  const listed = findModel(offer.models.items, typed);
  const id = listed?.id ?? keep(typed, typed && takesTypedModel(offer) ? [typed] : []);
  const model = listed ?? offer.models.unnamed;
  const modes = offer.permission_modes.filter((mode) => !model.refused_permission_modes.includes(mode));
  const choices: Choices = { model: id, permission_mode: keep(wishes.permission_mode, modes) };
  for (const { name, list } of TRAITS) choices[name] = keep(wishes.traits?.[id ?? ""]?.[name], model[list]);
  return { choices, model, modes, dropped };
}

/** The wishes to keep after a launch: those that it used, and the traits of other models. */
export function afterLaunch(wishes: Wishes, { model, permission_mode, ...traits }: Choices, account?: string): Wishes {
  return { model, permission_mode, account, traits: { ...wishes.traits, [model ?? ""]: traits } };
}

export function isWishes(value: unknown): value is Wishes {
  if (typeof value !== "object" || value === null) return false;
  const { traits = {}, ...names } = value as Record<string, unknown>;
  return typeof traits === "object" && Object.values(names).every((name) => typeof name === "string");
}
