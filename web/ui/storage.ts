/** This browser's conveniences. Storage may be full, forbidden or stale, and then the page does without. */
const PREFIX = "termyard.";

export function recall<Value>(key: string, isValid: (value: unknown) => value is Value): Value | undefined {
  try {
    const value: unknown = JSON.parse(localStorage.getItem(PREFIX + key) ?? "null");
    return isValid(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function remember(key: string, value: unknown): void {
  try {
    localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {}
}

export function isText(value: unknown): value is string {
  return typeof value === "string";
}
