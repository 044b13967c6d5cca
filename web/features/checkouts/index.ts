/** The checkouts feature: holds the git state of each session's folder, for the features that show it. */
import { api, bodyOf, type Checkout, type Feature, hasModule, syncedQuery } from "#core";

type BySession = Record<string, Checkout>;

/** The checkouts by session id. A session outside any repository has no entry. */
export const checkouts = syncedQuery<BySession>(["checkouts"], {}, async () =>
  hasModule("git") ? (await bodyOf(api.GET("/api/checkouts"))).checkouts.reduce(withCheckout, {}) : {},
);

function withCheckout(all: BySession, checkout: Checkout): BySession {
  const others = Object.entries(all).filter(
    ([, { machine, root }]) => root !== checkout.root || machine !== checkout.machine,
  );
  return Object.fromEntries([...others, ...checkout.sessions.map((id) => [id, checkout])]);
}

/** The server watches checkouts only while it is asked for them, which a hidden tab doesn't do. */
function reload(): void {
  // After a failure, the next hello asks again.
  if (!document.hidden) checkouts.reload().catch(() => {});
}

export default {
  onMessage: {
    hello: reload,
    machines: reload,
    checkouts_paused: reload,
    checkout: ({ checkout }) => checkouts.update((all) => withCheckout(all, checkout)),
  },
  start: () => document.addEventListener("visibilitychange", reload),
} satisfies Feature;
