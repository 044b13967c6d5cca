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

export const isSignedOut = () => wasSignedIn && storedSecret() === null;

/** Returns whether it could be stored. */
export function writeStored(key: string, value: unknown): boolean {
  // A tab that closes after a sign-out must not write back what it still holds.
  if (isSignedOut()) return false;
  try {
    localStorage.setItem(storageKey(key), JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function removeStored(key: string): void {
  try {
    for (const name of [storageKey(key), SHARED_PREFIX + key]) localStorage.removeItem(name);
  } catch {}
}

export function storedKeys(prefix: string): string[] {
  try {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(ownPrefix() + prefix));
    return names.map((name) => name.slice(ownPrefix().length));
  } catch {
    return [];
  }
}

/** Calls `listener` with each key under `prefix` that another tab writes or removes. */
export function onStoredChange(prefix: string, listener: (key: string) => void): void {
  window.addEventListener("storage", ({ key }) => {
    if (key?.startsWith(ownPrefix() + prefix)) listener(key.slice(ownPrefix().length));
  });
}

/** Reads what this tab has stored for itself. That outlives a reload, and a duplicate of the tab gets a copy. */
export function readTabStored<Value>(key: string, isValid: (value: unknown) => value is Value): Value | undefined {
  try {
    const value: unknown = JSON.parse(sessionStorage.getItem(storageKey(key)) ?? "null");
    return isValid(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Stores a value for this tab alone. `undefined` removes it. */
export function writeTabStored(key: string, value: unknown): void {
  try {
    if (value === undefined) sessionStorage.removeItem(storageKey(key));
    else if (!isSignedOut()) sessionStorage.setItem(storageKey(key), JSON.stringify(value));
  } catch {}
}

/** The name of the IndexedDB database that holds files which wait to be uploaded. */
export const fileDatabase = () => storageKey("files");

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
    indexedDB.deleteDatabase(fileDatabase());
  } catch {}
  clearTabData();
}

export function clearTabData(): void {
  try {
    for (const name of Object.keys(sessionStorage)) if (name.startsWith(ownPrefix())) sessionStorage.removeItem(name);
  } catch {}
}

export function isText(value: unknown): value is string {
  return typeof value === "string";
}
