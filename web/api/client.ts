import createClient from "openapi-fetch";
import { storedSecret } from "../ui/storage";
import { refusalOf } from "./failure";
import type { paths } from "./schema";
import { goToLogin, leaveSignedOut, SECRET_HEADER, SIGNED_OUT } from "./signIn";
import { TAB } from "./tab";

/** Calls the server. A call that fails throws an Error whose message is fit to show. */
export const api = createClient<paths>({
  baseUrl: new URL(".", location.href).href,
  headers: { "X-Termyard-Tab": TAB },
});

api.use({
  onRequest({ request }) {
    const secret = storedSecret();
    if (secret) request.headers.set(SECRET_HEADER, secret);
  },
  async onResponse({ request, response }) {
    if (response.ok) return;
    const refusal = await refusalOf(response);
    if (refusal.code === SIGNED_OUT) leaveSignedOut(request.headers.get(SECRET_HEADER));
    else if (refusal.status === 401) goToLogin();
    throw refusal;
  },
  onError({ request }) {
    if (!request.signal.aborted) return new Error("The server cannot be reached. Try again once it is back.");
  },
});

/** The body of a reply. It is always there, since `api` throws on failure. */
export async function bodyOf<Body>(call: Promise<{ data?: Body }>): Promise<Body> {
  return (await call).data as Body;
}

/** The options of a call whose only parameter is the id in its path. */
export function byId(id: string) {
  return { params: { path: { id } } };
}
