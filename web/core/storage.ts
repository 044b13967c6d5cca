/**
 * Reads and writes local storage, and tolerates it being full, blocked or out of date. Everything but the
 * preferences is stored per server, since one origin can serve several, and is deleted at sign-out.
 */

const PREFERENCES = /^(appearance|alerts\..*|plain-http-dismissed)$/;
/** The prefix of the preferences, and of everything that version 0.1.0 stored. */
const SHARED_PREFIX = "termyard.";

const wasSignedIn = storedSecret() !== null;

function ownPrefix(): string {
  return `termyard:${document.documentElement.dataset.server}.`;
}

function storageKey(key: string): string {
  return (PREFERENCES.test(key) ? SHARED_PREFIX : ownPrefix()) + key;
}

export function readStored<Value>(key: string, isValid: (value: unknown) => value is Value): Value | undefined {
  try {
    const value: unknown = JSON.parse(
      localStorage.getItem(storageKey(key)) ?? localStorage.getItem(SHARED_PREFIX + key) ?? "null",
    );
    return isValid(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function writeStored(key: string, value: unknown): void {
  // A tab that closes after a sign-out must not write back what it still holds.
  if (wasSignedIn && storedSecret() === null) return;
  try {
    localStorage.setItem(storageKey(key), JSON.stringify(value));
  } catch {}
}

/** Returns the secret that signs this browser in. Unlike a cookie, the host's other ports can't read it. */
export function storedSecret(): string | null {
  try {
    return localStorage.getItem(storageKey("secret"));
  } catch {
    return null;
  }
}

/** Throws if storage is full or forbidden. */
export function storeSecret(secret: string): void {
  localStorage.setItem(storageKey("secret"), secret);
}

export function canStoreSecret(): boolean {
  if (storedSecret() !== null) return true;
  try {
    localStorage.setItem(storageKey("trial"), "x".repeat(64));
    localStorage.removeItem(storageKey("trial"));
    return true;
  } catch {
    return false;
  }
}

/** Deletes the secret and all of the user's data. Another server's data stays, and so do the preferences. */
export function clearUserData(): void {
  const isOld = (name: string) => name.startsWith(SHARED_PREFIX) && !PREFERENCES.test(name.slice(SHARED_PREFIX.length));
  try {
    for (const name of Object.keys(localStorage))
      if (name.startsWith(ownPrefix()) || isOld(name)) localStorage.removeItem(name);
  } catch {}
}

export function isText(value: unknown): value is string {
  return typeof value === "string";
}
