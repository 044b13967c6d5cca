/** Turns failed requests into errors that can be shown to the user. */

export class ApiError extends Error {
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
  const words = typeof message === "string" ? message : `The request failed with HTTP status ${response.status}.`;
  return new ApiError(words, response.status, body?.error?.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Returns the server's code for an error. One from a proxy or the network has none. */
export const codeOf = (error: unknown) => (error instanceof ApiError ? error.code : undefined);
