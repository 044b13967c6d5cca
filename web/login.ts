/** The login page. It posts a link's code or the access token, and stores the secret that comes back. */

import { apiErrorOf } from "./core/api/errors";
import { SECRET_HEADER, SIGNED_OUT } from "./core/api/signIn";
import { canStoreSecret, clearUserData, storedSecret, storeSecret } from "./core/storage";
import { closeNotifications } from "./features/alerts/notifications";

const form = document.forms[0] as HTMLFormElement;
const newSecret = document.querySelector<HTMLMetaElement>('meta[name="termyard-secret"]')?.content;
const wasSignedOut = document.querySelector('meta[name="termyard-signed-out"]') !== null;

function openApp(): void {
  location.replace(`./${location.hash}`);
}

function explainMissingStorage(): void {
  form.replaceWith((document.querySelector("template") as HTMLTemplateElement).content);
}

/** Only a secret that the server has just taken leads to the app, so the two pages never send each other in circles. */
async function checkSecret(): Promise<void> {
  const secret = storedSecret();
  if (secret !== null) {
    const response = await fetch("api/access/check", { method: "POST", headers: { [SECRET_HEADER]: secret } });
    if (response.ok) return openApp();
    if ((await apiErrorOf(response)).code !== SIGNED_OUT || secret !== storedSecret()) return;
    clearUserData();
  }
  await closeNotifications(() => true); // They quote the agents.
}

function start(): void {
  // For a link or the form, the server has only a cookie to go by, and another port can plant that.
  if (wasSignedOut && (newSecret || storedSecret() === null)) clearUserData();
  if (!canStoreSecret()) {
    explainMissingStorage();
  } else if (newSecret) {
    storeSecret(newSecret);
    openApp();
  } else {
    // A browser that is signed in already stays the device that it is.
    form.addEventListener("formdata", ({ formData }) => formData.set("secret", storedSecret() ?? ""));
    if (form.elements.namedItem("code")) form.submit();
    else waitForSignIn();
  }
}

/** A sign-in in another tab counts for this one too. If the server can't be asked, the form is the way on. */
function waitForSignIn(): void {
  const check = () => checkSecret().catch(() => {});
  window.addEventListener("storage", ({ key }) => key?.endsWith(".secret") && check());
  check();
}

start();
