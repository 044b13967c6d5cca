/** How the page proves that it is signed in, and what it does once it is signed out. */
import { clearTabData, clearUserData, storedSecret } from "../storage";

export const SECRET_HEADER = "X-Termyard-Secret";
/** The error code when the user has ended a sign-in. An expired one has a different code. */
export const SIGNED_OUT = "signed_out";

/** Sends the secret as a subprotocol. A page can set no other WebSocket header, and proxies log URLs. */
export function socketProtocols(secret: string | null): string[] {
  return secret ? ["termyard", `secret.${secret}`] : [];
}

/** Goes to the login page, keeping drafts and the #session of an alert's link. */
export function goToLogin(): void {
  location.replace(`login${location.hash}`);
}

/** Clears the user's data and goes to the login page. If another tab has replaced `secret` since, the data stays. */
export function handleSignedOut(secret = storedSecret()): void {
  if (secret !== null && secret === storedSecret()) clearUserData();
  clearTabData(); // Another tab can clear everything but this.
  goToLogin();
}
