/** A call failed. `code` is stable, and `message` is a sentence for the user. */
export class HostError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, ...codes: string[]): error is HostError {
  return error instanceof HostError && codes.includes(error.code);
}

/** The worker that would answer is not running. That calls for an empty state, and not for an error. */
export function isAbsent(error: unknown): boolean {
  return hasCode(error, "UNKNOWN_CAPABILITY", "WORKER_UNAVAILABLE");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
