/** The state of a form that picks an agent's model, traits, permission mode and account. */

import { useState } from "react";
import type { Agent } from "../../core/api";
import { readStored, writeStored } from "../../core/storage";
import { accountsOf, fetchAgent, OWN_LOGIN, useAgentWithAccount } from "./accounts";
import { useCatalog } from "./catalog";
import { isPreferences, type Preferences, preferencesAfterLaunch, resolveChoices, type Traits } from "./choices";

export type AgentPicker = ReturnType<typeof useAgentPicker>;

/** The dialog's choices for one agent. They follow from the wishes, so they stay valid as the catalog changes. */
export function useAgentPicker(listed: Agent, initial?: Preferences) {
  const [edited, setEdited] = useState<ReadonlyMap<string, Preferences>>(new Map());
  const preferences = edited.get(listed.id) ?? initial ?? savedPreferences(listed.id);
  const managed = accountsOf(
    listed,
    useCatalog((catalog) => catalog.accounts, listed.machine),
  );
  const accounts = managed.length > 0 ? [OWN_LOGIN, ...managed] : [];
  const account = accounts.find(({ id }) => id === preferences.account)?.id;
  const known = useAgentWithAccount(listed, account);
  const agent: Agent = known ?? { ...listed, refreshing: true, auth: "unknown", reason: null, api_key_variable: null };
  const settled = resolveChoices(agent, preferences);
  const lostAccount =
    preferences.account && !account && preferences.account !== OWN_LOGIN.id ? ["a deleted account"] : [];

  function setPreference(change: Preferences) {
    setEdited(new Map(edited).set(listed.id, { ...preferences, ...change }));
  }

  function setTraits(change: Traits) {
    const model = settled.choices.model ?? "";
    setPreference({ traits: { ...preferences.traits, [model]: { ...preferences.traits?.[model], ...change } } });
  }

  /** A quick Enter may come before the account's own models have, and must not go by another account's. */
  async function confirm() {
    const offer = known ?? (await fetchAgent(listed, account));
    const { choices } = resolveChoices(offer, preferences);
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
export const savePreferences = (agent: string, preferences: Preferences) =>
  writeStored(`choices.${agent}`, preferences);
