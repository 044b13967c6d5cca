/** How the page proves that it is signed in, and what it does once it is signed out. */
import { clearUserData, storedSecret } from "../storage";

export const SECRET_HEADER = "X-Termyard-Secret";
/** The code of a refusal for a sign-in that the user has ended. One that has only expired gets another. */
export const SIGNED_OUT = "signed_out";

/** A page can set no other header of a WebSocket, and a URL would get into a proxy's log. */
export function socketProtocols(secret: string | null): string[] {
  return secret ? ["termyard", `secret.${secret}`] : [];
}

/** Drafts stay for the next sign-in, and so does the #session of an alert's link. */
export function goToLogin(): void {
  location.replace(`login${location.hash}`);
}

/** `secret` is the one that was signed out. Another tab may have signed in again since, and that sign-in stays. */
export function handleSignedOut(secret = storedSecret()): void {
  if (secret !== null && secret === storedSecret()) clearUserData();
  goToLogin();
}
