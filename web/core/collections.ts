/** Helpers for lists, and for records keyed by id. */

export const idsOf = (items: { id: string }[]) => items.map(({ id }) => id);

export function keyById<Item extends { id: string }>(items: Item[]): Record<string, Item> {
  return Object.fromEntries(items.map((item) => [item.id, item]));
}

export function without<Item>(items: Record<string, Item>, id: string): Record<string, Item> {
  const { [id]: _, ...rest } = items;
  return rest;
}

/** Returns the list without `item` if it has it, and otherwise with it at the end. */
export function toggled<Item>(items: Item[], item: Item): Item[] {
  return items.includes(item) ? items.filter((each) => each !== item) : [...items, item];
}
