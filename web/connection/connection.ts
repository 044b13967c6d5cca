import { create } from "zustand";
import { api } from "../api/client";
import { Refusal } from "../api/failure";
import { leaveSignedOut, socketProtocols } from "../api/signIn";
import type { ServerMessage } from "../api/types";
import { storedSecret } from "../ui/storage";
import { Link } from "./link";

const SIGNED_OUT = 4401;
/** Quick at first, as after a restart of the server, and never so slow that a user would reload instead. */
const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 3000;
/** Fewer can be a server that has come back between a socket and the check after it. */
const FAILURES_THAT_BLAME_A_PROXY = 3;
const NO_UPGRADE = "The server answers, but not its WebSocket. A proxy in between must pass the `Upgrade` header on.";

interface Connection {
  /** Null until the server has said hello, and while offline. */
  link: Link | null;
  offline: boolean;
  /** Why, if it is for more than a server that can't be reached. */
  obstacle: string | null;
  serverVersion: string | null;
}

export const useConnection = create<Connection>(() => ({
  link: null,
  offline: false,
  obstacle: null,
  serverVersion: null,
}));

const followers = new Set<(message: ServerMessage) => void>();

/** Hears each message once the workspace has taken it in. Returns the function that stops doing so. */
export function followMessages(follower: (message: ServerMessage) => void): () => void {
  followers.add(follower);
  return () => followers.delete(follower);
}

/** Keeps a link to the server open. Returns the function that stops doing so. */
export function stayConnected(onMessage: (message: ServerMessage) => void): () => void {
  const listeners = new AbortController();
  let link: Link | null = null;
  let secret: string | null = null;
  let retry: ReturnType<typeof setTimeout> | undefined;
  let retryMs = FIRST_RETRY_MS;
  let triedAt = 0;
  let unexplained = 0;

  function connect() {
    clearTimeout(retry);
    triedAt = performance.now();
    secret = storedSecret();
    const url = new URL("ws", location.href).href.replace(/^http/, "ws");
    link = new Link(url, socketProtocols(secret), { onMessage: receive, onLost });
  }

  function receive(message: ServerMessage) {
    onMessage(message);
    for (const follower of followers) follower(message);
    if (message.type !== "hello") return;
    retryMs = FIRST_RETRY_MS;
    unexplained = 0;
    useConnection.setState({ link, offline: false, obstacle: null, serverVersion: message.version });
  }

  function onLost(code?: number) {
    if (code === SIGNED_OUT) return leaveSignedOut(secret);
    if (!useConnection.getState().link) findObstacle();
    link = null;
    useConnection.setState({ link, offline: true });
    // A try that has hung until its deadline has waited long enough.
    retry = setTimeout(connect, Math.max(FIRST_RETRY_MS, triedAt + retryMs - performance.now()));
    retryMs = Math.min(retryMs * 2, SLOWEST_RETRY_MS);
  }

  /** A browser hides why a socket was refused. If it was for lack of sign-in, this call leads to the login page. */
  async function findObstacle() {
    const obstacle = await api.POST("/api/access/check", { signal: AbortSignal.timeout(SLOWEST_RETRY_MS) }).then(
      () => (++unexplained >= FAILURES_THAT_BLAME_A_PROXY ? NO_UPGRADE : null),
      (error) => {
        unexplained = 0;
        return error instanceof Refusal && error.code ? error.message : null;
      },
    );
    if (useConnection.getState().offline) useConnection.setState({ obstacle });
  }

  function wake() {
    if (link) link.check();
    else connect();
  }

  const { signal } = listeners;
  document.addEventListener("visibilitychange", wake, { signal });
  window.addEventListener("online", wake, { signal });
  connect();

  return () => {
    listeners.abort();
    clearTimeout(retry);
    link?.close();
  };
}
