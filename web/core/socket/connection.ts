/** Keeps the tab connected to the server, and passes its messages to listeners. */
import { create } from "zustand";
import { api } from "../api/client";
import { ApiError, announceRecovery } from "../api/errors";
import { handleSignedOut, socketProtocols } from "../api/signIn";
import type { Machine, ServerMessage } from "../api/types";
import { storedSecret } from "../storage";
import { showErrorBriefly } from "../ui/notices";
import { ServerSocket } from "./ServerSocket";

const SIGNED_OUT_CLOSE_CODE = 4401;
/** Quick at first, as after a restart of the server, and never so slow that a user would reload instead. */
const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 3000;
/** With fewer failures, the server may just have restarted between a socket and the check after it. */
const FAILURES_BEFORE_PROXY_HINT = 3;
const NO_UPGRADE = "The server answers, but not its WebSocket. A proxy in between must pass the `Upgrade` header on.";

interface Connection {
  /** Null until the server has said hello, and while offline. */
  socket: ServerSocket | null;
  offline: boolean;
  /** The cause, if it is something other than an unreachable server. */
  offlineReason: string | null;
  serverVersion: string | null;
}

export const useConnection = create<Connection>(() => ({
  socket: null,
  offline: false,
  offlineReason: null,
  serverVersion: null,
}));

export const useSocket = () => useConnection(({ socket }) => socket);
export const useIsOffline = () => useConnection(({ offline }) => offline);

const messageListeners = new Set<(message: ServerMessage) => void>();

/** Calls `listener` for each message, after the features' handlers. Returns the function that unsubscribes. */
export function onServerMessage(listener: (message: ServerMessage) => void): () => void {
  messageListeners.add(listener);
  return () => messageListeners.delete(listener);
}

let onlineMachines: string[] = [];

function followMachines(machines: Machine[]): void {
  const before = onlineMachines;
  onlineMachines = machines.filter(({ state }) => state === "online").map(({ id }) => id);
  if (onlineMachines.some((id) => !before.includes(id))) announceRecovery("machine");
}

export function stayConnected(): void {
  let socket: ServerSocket | null = null;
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
    socket = new ServerSocket(url, socketProtocols(secret), { onMessage: receive, onLost });
  }

  function receive(message: ServerMessage) {
    for (const listener of messageListeners) listener(message);
    // A key or an attach can race with the closing of its session, which is no error.
    if (message.type === "error" && message.code !== "not_found") showErrorBriefly(message.message);
    if (message.type === "machines" || message.type === "hello") followMachines(message.machines ?? []);
    if (message.type !== "hello") return;
    announceRecovery("server");
    retryMs = FIRST_RETRY_MS;
    unexplained = 0;
    useConnection.setState({ socket, offline: false, offlineReason: null, serverVersion: message.version });
  }

  function onLost(code?: number) {
    if (code === SIGNED_OUT_CLOSE_CODE) return handleSignedOut(secret);
    if (!useConnection.getState().socket) diagnose();
    socket = null;
    useConnection.setState({ socket, offline: true });
    // A try that has hung until its deadline has waited long enough.
    retry = setTimeout(connect, Math.max(FIRST_RETRY_MS, triedAt + retryMs - performance.now()));
    retryMs = Math.min(retryMs * 2, SLOWEST_RETRY_MS);
  }

  /** Finds out why the socket was refused, which browsers hide. If signed out, this leads to the login page. */
  async function diagnose() {
    const offlineReason = await api.POST("/api/access/check", { signal: AbortSignal.timeout(SLOWEST_RETRY_MS) }).then(
      () => (++unexplained >= FAILURES_BEFORE_PROXY_HINT ? NO_UPGRADE : null),
      (error) => {
        unexplained = 0;
        return error instanceof ApiError && error.code ? error.message : null;
      },
    );
    if (useConnection.getState().offline) useConnection.setState({ offlineReason });
  }

  function wake() {
    if (socket) socket.check();
    else connect();
  }

  document.addEventListener("visibilitychange", wake);
  window.addEventListener("online", wake);
  connect();
}
