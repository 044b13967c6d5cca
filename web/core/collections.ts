/** Helpers for lists and records of things that have an id. */

export const idsOf = (items: { id: string }[]) => items.map(({ id }) => id);

export function keyById<Item extends { id: string }>(items: Item[]): Record<string, Item> {
  return Object.fromEntries(items.map((item) => [item.id, item]));
}

export function without<Item>(items: Record<string, Item>, id: string): Record<string, Item> {
  const { [id]: _, ...rest } = items;
  return rest;
}
