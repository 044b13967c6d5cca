export class Refusal extends Error {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

/** The server's own words for a failure. A proxy in between may answer with anything. */
export async function describeFailure(response: Response): Promise<string> {
  const body = await response.json().catch(() => null);
  const message: unknown = body?.error?.message;
  return typeof message === "string" ? message : `The request failed with HTTP status ${response.status}.`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
