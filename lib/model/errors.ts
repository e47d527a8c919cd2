export const EXIT_CODES = {
  failed: 1,
  refused: 1,
  unavailable: 1,
  usage: 2,
  "needs-person": 3,
  timeout: 124,
} as const;

export type ErrorKind = keyof typeof EXIT_CODES;

/** An error as it crosses the bus and the wire. */
export interface ErrorData {
  kind: ErrorKind;
  /** One line that names the cause. */
  message: string;
  /** The next command to run. */
  hint?: string | undefined;
}

export class KikiError extends Error implements ErrorData {
  constructor(
    readonly kind: ErrorKind,
    message: string,
    readonly hint?: string | undefined,
  ) {
    super(message);
  }

  static from({ kind, message, hint }: ErrorData): KikiError {
    return new KikiError(kind, message, hint);
  }
}

const NO_ROOM = "free some disk space, then run the command again";
const NO_WRITE = "make it writable, then run the command again";
const HINTS_BY_CODE: Record<string, string> = {
  ENOSPC: NO_ROOM,
  EDQUOT: NO_ROOM,
  SQLITE_FULL: NO_ROOM,
  EROFS: NO_WRITE,
  EACCES: NO_WRITE,
  SQLITE_READONLY: NO_WRITE,
};

export function errorData(error: unknown): ErrorData {
  if (error instanceof KikiError) return { kind: error.kind, message: error.message, hint: error.hint };
  const { message = String(error), code = "" } = Object(error) as { message?: string; code?: string };
  return {
    kind: "failed",
    message: message.split("\n")[0] ?? "",
    hint: HINTS_BY_CODE[code] ?? "run `kk doctor`; `kk daemon logs` has the details",
  };
}
