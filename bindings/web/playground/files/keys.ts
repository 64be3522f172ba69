/* The objects of a scene file, and the keys that each may have. */

export type Json = Record<string, unknown>;

/** Insertions, deletions, changes and swaps of neighbours. */
function editDistance(a: string, b: string): number {
  const cost = Array.from({ length: a.length + 1 }, (_, i) =>
    Array.from({ length: b.length + 1 }, (_, j) => i + j),
  );
  for (let i = 1; i <= a.length; i++)
    for (let j = 1; j <= b.length; j++) {
      const change = cost[i - 1][j - 1] + Number(a[i - 1] !== b[j - 1]);
      const swap = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      cost[i][j] = Math.min(
        change,
        cost[i - 1][j] + 1,
        cost[i][j - 1] + 1,
        swap ? cost[i - 2][j - 2] + 1 : Infinity,
      );
    }
  return cost[a.length][b.length];
}

function resembles(key: string, known: string): boolean {
  const allowed = key.length >= 6 ? 2 : 1;
  return (
    Math.abs(key.length - known.length) <= allowed &&
    editDistance(key.toLowerCase(), known) <= allowed
  );
}

export function objectAt(place: string, value: unknown): Json {
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    throw new Error(`${place}: expected an object`);
  return value as Json;
}

export function listAt(place: string, value: unknown): unknown[] {
  if (!Array.isArray(value)) throw new Error(`${place}: expected a list`);
  return value;
}

/** The known keys that are not null. Refuses a misspelt key, and adds any other to `strangers`. */
export function knownKeys(
  place: string,
  value: unknown,
  known: string[],
  strangers: Set<string>,
): Json {
  const object = objectAt(place, value);
  const kept: Json = {};
  for (const key of Object.keys(object)) {
    if (known.includes(key)) kept[key] = object[key] ?? undefined;
    else if (key !== 'extras') {
      const meant = known.find((name) => !(name in object) && resembles(key, name));
      if (meant) throw new Error(`${place}: unknown key "${key}"; did you mean "${meant}"?`);
      strangers.add(key);
    }
  }
  return kept;
}
