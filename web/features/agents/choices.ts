/** Works out valid launch choices (model, traits, permission mode, account) from the user's preferences. */
import { type Agent, type Mode, type Model, readStored, writeStored } from "#core";
import { accountsOf, fetchAgent, OWN_LOGIN, useAgentWithAccount, useCatalog } from "./catalog";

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

/** The id that some CLIs give to a model or a context window of their own choosing. */
export const CLI_DEFAULT = "default";

export const modeOption = (id: Mode) => ({ id, label: MODE_LABELS[id] });

type Traits = Partial<Record<(typeof MODEL_TRAITS)[number]["name"], string>>;

/** What the user last chose for one agent, valid or not. */
export interface Preferences {
  model?: string;
  permission_mode?: string;
  account?: string;
  /** By model, with "" for none. */
  traits?: Record<string, Traits>;
}

/** An omitted choice is left to the CLI. */
interface Choices extends Traits {
  model?: string;
  permission_mode?: Mode;
}

export type AgentOptions = Pick<Agent, "capabilities" | "models" | "permission_modes">;

export function findModel(models: Model[], id: string | null | undefined): Model | undefined {
  if (!id) return undefined;
  const named = models.filter((model) => model.aliases.includes(id));
  return models.find((model) => model.id === id) ?? named.find((model) => model.id !== CLI_DEFAULT) ?? named[0];
}

/** Adds the model that a session runs, which may have been chosen inside the CLI and not be listed. */
export function withModel<Offer extends AgentOptions>(offer: Offer, id: string | null | undefined): Offer {
  const { items, unnamed } = offer.models;
  if (!id || findModel(items, id)) return offer;
  const model = { ...unnamed, id, label: id, aliases: [], legacy: false };
  return { ...offer, models: { ...offer.models, items: [...items, model] } };
}

export function takesTypedModel({ capabilities, models }: AgentOptions): boolean {
  return capabilities.includes("models") && models.source !== "runtime";
}

/** Returns the preferences that the agent supports as `choices`, and the others as `dropped`. */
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

/** Returns the preferences to save after a launch: those that it used, and other models' traits. */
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

export type AgentPicker = ReturnType<typeof useAgentPicker>;

/**
 * Works out a form's choices for one agent. They are derived from preferences, so they stay valid as the catalog
 * changes. A session's form also offers `currentModel`.
 */
export function useAgentPicker(
  listed: Agent,
  preferences: Preferences,
  onChange: (preferences: Preferences) => void,
  currentModel?: string | null,
) {
  const allAccounts = useCatalog((catalog) => catalog.accounts, listed.machine);
  const managed = accountsOf(listed, allAccounts);
  const accounts = managed.length > 0 ? [OWN_LOGIN, ...managed] : [];
  const account = accounts.find(({ id }) => id === preferences.account)?.id;
  const known = useAgentWithAccount(listed, account);
  const loading: Agent = { ...listed, refreshing: true, auth: "unknown", reason: null, api_key_variable: null };
  const agent = withModel(known ?? loading, currentModel);
  const settled = resolveChoices(agent, preferences);
  const lostAccount =
    preferences.account && !account && preferences.account !== OWN_LOGIN.id ? ["a deleted account"] : [];

  function setPreference(change: Preferences) {
    onChange({ ...preferences, ...change });
  }

  function setTraits(change: Traits) {
    const model = settled.choices.model ?? "";
    setPreference({ traits: { ...preferences.traits, [model]: { ...preferences.traits?.[model], ...change } } });
  }

  /**
   * Returns the final choices. A quick Enter may come before the account's models have loaded, so it waits for them.
   */
  async function confirm() {
    const offer = known ?? (await fetchAgent(listed, account));
    const { choices } = resolveChoices(withModel(offer, currentModel), preferences);
    const remember = () => savePreferences(listed.id, preferencesAfterLaunch(preferences, choices, account));
    return { choices: { ...choices, account }, revision: offer.revision, remember };
  }

  const dropped = known ? [...settled.dropped, ...lostAccount] : [];
  const activeAccount = accounts.find(({ id }) => id === listed.account);
  return {
    ...settled,
    agent,
    preferences,
    dropped,
    accounts,
    account,
    activeAccount,
    setPreference,
    setTraits,
    confirm,
  };
}

export const savedPreferences = (agent: string) => readStored(`choices.${agent}`, isPreferences) ?? {};
const savePreferences = (agent: string, preferences: Preferences) => writeStored(`choices.${agent}`, preferences);
