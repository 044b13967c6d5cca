/** Tests how launch choices follow saved preferences. */
import { expect, test } from "vitest";
import type { Model } from "#core";
import { type AgentOptions, isPreferences, preferencesAfterLaunch, resolveChoices } from "./choices";

function model(id: string, traits: Partial<Model>): Model {
  const lists = { aliases: [], efforts: [], modes: [], service_tiers: [], context_windows: [], variants: [] };
  const rest = { is_default: false, legacy: false, context_tokens: null, refused_permission_modes: [] };
  return { id, label: id, ...lists, ...rest, ...traits };
}

function offer(source: AgentOptions["models"]["source"]): AgentOptions {
  const items = [
    model("big", { aliases: ["big-2"], efforts: ["low", "high"] }),
    model("small", { refused_permission_modes: ["auto"] }),
  ];
  const unnamed = model("default", { efforts: ["low"] });
  return {
    capabilities: ["models"],
    permission_modes: ["auto", "plan"],
    models: { source, items, unnamed, listed_at: null, health: null, diagnostic: null },
  };
}

test("each model has its own traits", () => {
  const traits = { big: { effort: "high" }, "": { effort: "low" } };
  expect(resolveChoices(offer("runtime"), { model: "big-2", traits }).choices).toEqual({
    model: "big",
    effort: "high",
  });
  expect(resolveChoices(offer("runtime"), { model: "small", traits }).choices).toEqual({ model: "small" });
  expect(resolveChoices(offer("runtime"), { traits }).choices).toEqual({ effort: "low" });
});

test("a typed model id is allowed only if the CLI listed no models", () => {
  expect(resolveChoices(offer("runtime"), { model: "other" })).toMatchObject({ dropped: ["other"] });
  expect(resolveChoices(offer("fallback"), { model: " other " }).choices).toEqual({ model: "other" });
  expect(resolveChoices({ ...offer("none"), capabilities: [] }, { model: "other" }).choices).toEqual({});
});

test("a mode that the model refuses is dropped, and not swapped", () => {
  const { choices, modes, dropped } = resolveChoices(offer("runtime"), { model: "small", permission_mode: "auto" });
  expect([choices, modes, dropped]).toEqual([{ model: "small" }, ["plan"], ["auto"]]);
});

test("a launch keeps the traits of other models", () => {
  const preferences = preferencesAfterLaunch({ model: "gone", traits: { big: { effort: "high" } } }, { effort: "low" });
  expect(preferences).toEqual({ traits: { big: { effort: "high" }, "": { effort: "low" } } });
});

test("damaged storage is not read as preferences", () => {
  expect([null, "big", { model: 1 }, { traits: 1 }].filter(isPreferences)).toEqual([]);
});
