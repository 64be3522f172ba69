export type ErrorCode = 'invalid-argument' | 'out-of-memory' | 'limit-exceeded';

/** What every refused call throws. The call has changed nothing. */
export class AbutError extends Error {
  override readonly name = 'AbutError';

  constructor(
    message: string,
    readonly code: ErrorCode = 'invalid-argument',
  ) {
    super(message);
  }
}

function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (ArrayBuffer.isView(value)) return `a ${value.constructor.name}`;
  return typeof value === 'object' && value !== null ? 'an object' : String(value);
}

/** @internal */
export function mismatch(expected: string, value: unknown): AbutError {
  return new AbutError(`expected ${expected}, and got ${describe(value)}`);
}

/** @internal Says where an error arose, as it travels outward. */
export function located(place: string, error: unknown): unknown {
  return error instanceof AbutError
    ? new AbutError(`${place}: ${error.message}`, error.code)
    : error;
}

/** @internal */
export function within<T>(place: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw located(place, error);
  }
}

/** @internal Visits a list's entries, and names the one that is refused. */
export function eachRow<T>(
  name: string,
  rows: readonly T[],
  visit: (row: T, index: number) => void,
): void {
  const given: unknown = rows;
  if (!Array.isArray(given)) throw located(name, mismatch('an array', given));
  let index = 0;
  try {
    for (; index < rows.length; index++) visit(rows[index], index);
  } catch (error) {
    throw located(`${name}[${index}]`, error);
  }
}

/** @internal */
export function requireObject(value: unknown): asserts value is object {
  if (typeof value !== 'object' || value === null) throw mismatch('an object', value);
}

/** @internal A misspelt key would otherwise be ignored without a word. */
export function requireKnownKeys(value: object, known: readonly string[], noun = 'key'): void {
  const stray = Object.keys(value).find((key) => !known.includes(key));
  if (stray !== undefined)
    throw new AbutError(`there is no ${noun} "${stray}": the ${noun}s are ${known.join(', ')}`);
}

/** @internal */
export function requireKnownOptions(options: unknown, known: readonly string[]): void {
  within('options', () => requireObject(options));
  requireKnownKeys(options as object, known, 'option');
}
