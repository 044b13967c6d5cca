/** Defines a feature and the registries that it adds to, starts the features, and gives them socket messages. */
import type { ComponentType } from "react";
import { randomId } from "../api/client";
import { restartFetches } from "../api/query";
import type { ServerMessage } from "../api/types";
import { onServerMessage } from "../socket/connection";
import { hasModule, useModules } from "../store";

type MessageHandlers = {
  [Type in ServerMessage["type"]]?: (message: Extract<ServerMessage, { type: Type }>) => void;
};

/** The default export of a feature's index file. */
export interface Feature {
  /** The server module behind it. While that is disabled, its entries are hidden; its handlers still run. */
  module?: string;
  registers?: Registration[];
  /** Handlers for socket messages, by type. Those of lower layers run first. */
  onMessage?: MessageHandlers;
  start?(): void;
}

type Registration = (module: string | undefined) => void;

/** A list that features add to. Entries are sorted by their `order`, then by their feature's layer. */
export class Registry<Entry extends object> {
  readonly #items: { entry: Entry & { order?: number }; module?: string }[] = [];

  /** Returns what a feature puts in `registers` to add these entries. */
  entries(...entries: Entry[]): Registration {
    return (module) => {
      this.#items.push(...entries.map((entry) => ({ entry, module })));
      this.#items.sort((a, b) => (a.entry.order ?? 0) - (b.entry.order ?? 0));
    };
  }

  list(): Entry[] {
    return this.#items.filter(({ module }) => !module || hasModule(module)).map(({ entry }) => entry);
  }

  listAll(): Entry[] {
    return this.#items.map(({ entry }) => entry);
  }
}

export function useRegistry<Entry extends object>(registry: Registry<Entry>): Entry[] {
  useModules();
  return registry.list();
}

/** A registry of components, which `SlotItems` renders in one place. */
export class Slot<Props = object> extends Registry<{ Item: ComponentType<Props>; order: number; key: string }> {
  item(Item: ComponentType<Props>, order = 0): Registration {
    return this.entries({ Item, order, key: randomId() });
  }
}

export function SlotItems<Props extends object>({ slot, ...props }: { slot: Slot<Props> } & NoInfer<Props>) {
  return useRegistry(slot).map(({ Item, key }) => <Item key={key} {...(props as Props)} />);
}

export function registerFeature({ module, registers = [] }: Feature): void {
  for (const registration of registers) registration(module);
}

export function installFeatures(features: Feature[]): void {
  features.forEach(registerFeature);
  onServerMessage((message) => {
    if (message.type === "hello") {
      useModules.setState(message.modules, true);
      restartFetches();
    }
    for (const { onMessage } of features) onMessage?.[message.type]?.(message as never);
  });
  for (const feature of features) feature.start?.();
}
