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

/** Opens the app only if the server accepts the stored secret, so the two pages never redirect in circles. */
async function checkSecret(): Promise<void> {
  const secret = storedSecret();
  if (secret !== null) {
    const response = await fetch("api/access/check", { method: "POST", headers: { [SECRET_HEADER]: secret } });
    if (response.ok) return openApp();
    if ((await apiErrorOf(response)).code !== SIGNED_OUT || secret !== storedSecret()) return;
    clearUserData();
  }
  await closeNotifications(() => true); // They may quote the agents.
}

function start(): void {
  // For a link or the form, the server can only go by a cookie, which another port could plant.
  if (wasSignedOut && (newSecret || storedSecret() === null)) clearUserData();
  if (!canStoreSecret()) {
    explainMissingStorage();
  } else if (newSecret) {
    storeSecret(newSecret);
    openApp();
  } else {
    // A browser that is already signed in stays the same device.
    form.addEventListener("formdata", ({ formData }) => formData.set("secret", storedSecret() ?? ""));
    if (form.elements.namedItem("code")) form.submit();
    else waitForSignIn();
  }
}

/** Watches for a sign-in in another tab. If the server can't be asked, the form still works. */
function waitForSignIn(): void {
  const check = () => checkSecret().catch(() => {});
  window.addEventListener("storage", ({ key }) => key?.endsWith(".secret") && check());
  check();
}

start();
