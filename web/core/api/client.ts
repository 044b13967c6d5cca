/** The typed HTTP client for the server's operations. */
import createClient from "openapi-fetch";
import { isText, readTabStored, storedSecret, writeTabStored } from "../storage";
import { dismissTopic } from "../ui/notices";
import { apiErrorOf, CallError } from "./errors";
import type { paths } from "./schema";
import { goToLogin, handleSignedOut, SECRET_HEADER, SIGNED_OUT } from "./signIn";

/** Makes a random id. `crypto.randomUUID` would need HTTPS. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join("");
}

/** Identifies this tab to the server, which keeps an undo history per tab. */
const TAB_ID = readTabStored("tab", isText) ?? randomId();

/** Keeps the id through a reload. It is stored only while the page is away, or a duplicate of the tab would share it. */
export function keepTabId(): void {
  const forget = () => writeTabStored("tab", undefined);
  forget();
  window.addEventListener("pageshow", forget);
  window.addEventListener("pagehide", () => writeTabStored("tab", TAB_ID));
}

const callOf = ({ method, url }: Request) => `${method} ${url}`;

/** Calls the server. A call that fails throws an Error whose message is fit to show. */
export const api = createClient<paths>({
  baseUrl: new URL(".", location.href).href,
  headers: { "X-Termyard-Tab": TAB_ID },
});

api.use({
  onRequest({ request }) {
    const secret = storedSecret();
    if (secret) request.headers.set(SECRET_HEADER, secret);
  },
  async onResponse({ request, response }) {
    if (response.ok) return dismissTopic(callOf(request));
    const apiError = Object.assign(await apiErrorOf(response), { call: callOf(request) });
    if (apiError.code === SIGNED_OUT) handleSignedOut(request.headers.get(SECRET_HEADER));
    else if (apiError.status === 401) goToLogin();
    throw apiError;
  },
  onError({ request }) {
    // A timeout's own message would be the browser's, such as "signal timed out".
    if (request.signal.aborted && request.signal.reason?.name !== "TimeoutError") return;
    const error = new CallError("The server cannot be reached. Try again once it is back.");
    return Object.assign(error, { call: callOf(request) });
  },
});

/** Returns a reply's body. It is always there, since `api` throws on failure. */
export async function bodyOf<Body>(call: Promise<{ data?: Body }>): Promise<Body> {
  return (await call).data as Body;
}

/** The options of a call whose only parameter is the id in its path. */
export function byId(id: string) {
  return { params: { path: { id } } };
}
