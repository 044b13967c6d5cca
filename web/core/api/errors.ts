/** Turns failed requests into errors that can be shown to the user. */

export class ApiError extends Error {
  readonly status: number;
  readonly code: unknown;

  constructor(message: string, status: number, code?: unknown) {
    super(message);
    this.status = status;
    this.code = code;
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
