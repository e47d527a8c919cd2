/** What a key accepts. */
export interface ValueType<T> {
  /** Completes "must be …". */
  expects: string;
  /** On a command line or in a variable, text needs no quotes. */
  isText: boolean;
  choices?: readonly string[];
  /** Gives undefined for a value that does not fit. */
  read(value: unknown): T | undefined;
}

export const text: ValueType<string> = {
  expects: "a string",
  isText: true,
  read: (value) => (typeof value === "string" ? value : undefined),
};

export const name: ValueType<string> = {
  expects: "a string that is not empty",
  isText: true,
  read: (value) => text.read(value)?.trim() || undefined,
};

export const flag: ValueType<boolean> = {
  expects: "true or false",
  isText: false,
  choices: ["true", "false"],
  read: (value) => (typeof value === "boolean" ? value : undefined),
};

export const words: ValueType<string[]> = {
  expects: 'a list of strings, such as ["a", "b"]',
  isText: false,
  read: (value) =>
    Array.isArray(value) && value.every((item) => typeof item === "string") ? value : undefined,
};

const leavesRepo = (pattern: string) => /^!?(\/|~\/)/.test(pattern) || pattern.split("/").includes("..");

export const patterns: ValueType<string[]> = {
  expects: 'a list of patterns inside the repo, such as [".env", "config/*.local"]',
  isText: false,
  read: (value) => (words.read(value)?.some(leavesRepo) ? undefined : words.read(value)),
};

export const whole = (min: number, max: number): ValueType<number> => ({
  expects: `a whole number from ${min} to ${max}`,
  isText: false,
  read: (value) =>
    typeof value === "number" && Number.isInteger(value) && value >= min && value <= max ? value : undefined,
});

export const oneOf = <const Choice extends string>(...choices: Choice[]): ValueType<Choice> => ({
  expects: `one of ${choices.join(", ")}`,
  isText: true,
  choices,
  read: (value) => choices.find((choice) => choice === name.read(value)?.toLowerCase()),
});
