/** Turns failed requests into errors that can be shown to the user. */

/** A call that failed. One that got no reply is only this, and one that was refused is an `ApiError`. */
export class CallError extends Error {
  /** Its method and address. */
  call?: string;
}

export class ApiError extends CallError {
  constructor(
    message: string,
    readonly status: number,
    readonly code?: unknown,
  ) {
    super(message);
  }
}

/** Reads the server's error from a response. A proxy in between may answer with anything. */
export async function apiErrorOf(response: Response): Promise<ApiError> {
  const body = await response.json().catch(() => null);
  const message: unknown = body?.error?.message;
  const words = typeof message === "string" ? message : explainProxyStatus(response.status);
  return new ApiError(words, response.status, body?.error?.code);
}

function explainProxyStatus(status: number): string {
  const advice =
    status >= 500
      ? "Try again once the server is back."
      : status === 413
        ? "Raise its size limit."
        : "Check its set-up.";
  return `A proxy answered in the server’s place, with HTTP status ${status}. ${advice}`;
}

const connections = new EventTarget();

/** Says that the server has been reached again, or with "machine", that a machine behind it has. */
export function announceRecovery(of: "server" | "machine"): void {
  connections.dispatchEvent(new Event(of));
}

/** Calls `listener` once the connection is back, if its loss caused `error`. Returns the function that cancels this. */
export function onRecovery(error: unknown, listener: () => void): () => void {
  const isUnreachable = error instanceof CallError && !codeOf(error);
  const lost = codeOf(error) === "machine_offline" ? "machine" : "server";
  if (isUnreachable || lost === "machine") connections.addEventListener(lost, listener, { once: true });
  return () => connections.removeEventListener(lost, listener);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Returns the server's code for an error. One from a proxy or the network has none. */
export const codeOf = (error: unknown) => (error instanceof ApiError ? error.code : undefined);
