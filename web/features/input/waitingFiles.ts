/** Keeps photos in IndexedDB until they are uploaded, so that one attached while offline outlives a reload. */
import { fileDatabase, isSignedOut } from "#core";

const STORE = "waiting";
/** Beyond this the oldest go. */
const MAX_FILES = 30;

export interface WaitingFile {
  /** It starts with the time, so that the files keep their order. */
  id: string;
  session: string;
  file: File;
}

/** Runs one transaction, and gives undefined if the browser refuses. An open database would hold up a sign-out. */
function transact<Result>(work: (store: IDBObjectStore) => IDBRequest<Result>): Promise<Result | undefined> {
  return new Promise<Result | undefined>((resolve) => {
    if (isSignedOut()) return resolve(undefined);
    const opening = indexedDB.open(fileDatabase());
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE, { keyPath: "id" });
    opening.onerror = () => resolve(undefined);
    opening.onsuccess = () => {
      try {
        const transaction = opening.result.transaction(STORE, "readwrite");
        transaction.onabort = () => resolve(undefined);
        const request = work(transaction.objectStore(STORE));
        transaction.oncomplete = () => resolve(request.result);
      } catch {
        resolve(undefined);
      }
      opening.result.close();
    };
  }).catch(() => undefined);
}

/** Returns whether the file could be stored. */
export async function keepFile(waiting: WaitingFile): Promise<boolean> {
  const ids = await transact((store) => {
    store.put(waiting);
    const all = store.getAllKeys();
    all.onsuccess = () => {
      for (const id of all.result.slice(0, -MAX_FILES)) store.delete(id);
    };
    return all;
  });
  return ids !== undefined;
}

export async function waitingFiles(session: string): Promise<WaitingFile[]> {
  const all = await transact<WaitingFile[]>((store) => store.getAll());
  return all?.filter((each) => each.session === session) ?? [];
}

/** Removes a file. Returns false if another tab already has. */
export async function takeFile(id: string): Promise<boolean> {
  const count = await transact((store) => {
    const found = store.count(id);
    store.delete(id);
    return found;
  });
  return count !== 0;
}
