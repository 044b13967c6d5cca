import { create } from "zustand";
import { api, goToLogin } from "../api/client";
import type { ServerMessage } from "../api/types";
import { Link } from "./link";

const SIGNED_OUT = 4401;
/** Quick at first, as after a restart of the server, and never so slow that a user would reload instead. */
const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 3000;

interface Connection {
  /** Null until the server has said hello, and while offline. */
  link: Link | null;
  offline: boolean;
  serverVersion: string | null;
}

export const useConnection = create<Connection>(() => ({ link: null, offline: false, serverVersion: null }));

/** Keeps a link to the server open. Returns the function that stops doing so. */
export function stayConnected(onMessage: (message: ServerMessage) => void): () => void {
  const listeners = new AbortController();
  let link: Link | null = null;
  let retry: ReturnType<typeof setTimeout> | undefined;
  let retryMs = FIRST_RETRY_MS;

  function connect() {
    clearTimeout(retry);
    link = new Link(new URL("ws", location.href).href.replace(/^http/, "ws"), { onMessage: receive, onLost });
  }

  function receive(message: ServerMessage) {
    onMessage(message);
    if (message.type !== "hello") return;
    retryMs = FIRST_RETRY_MS;
    useConnection.setState({ link, offline: false, serverVersion: message.version });
  }

  function onLost(code?: number) {
    if (code === SIGNED_OUT) return goToLogin();
    // A browser hides why a socket was refused. If it was for lack of sign-in, this call leads to the login page.
    if (!useConnection.getState().link)
      api.GET("/api/self", { signal: AbortSignal.timeout(SLOWEST_RETRY_MS) }).catch(() => {});
    link = null;
    useConnection.setState({ link, offline: true });
    retry = setTimeout(connect, retryMs);
    retryMs = Math.min(retryMs * 2, SLOWEST_RETRY_MS);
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
