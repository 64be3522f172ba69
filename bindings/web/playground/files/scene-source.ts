/* A scene that is written back as it came, but for what was changed on the page. */
import type { Dimensions } from 'abut';

import { type Entries, type Entry, type Source, turned } from '../model.js';
import type { Json } from './keys.js';
import { describeScene, type Meshes } from './scene.js';
import { encode } from './text.js';

/** Parses JSON, and lets `exact` stand in for the whole numbers that a double would round. */
function parse(text: string, exact: (key: string, digits: string) => unknown): unknown {
  return JSON.parse(
    text.replace(/^\ufeff/, ''),
    (key, value: unknown, context?: { source?: string }) => {
      const digits = typeof value === 'number' && !Number.isSafeInteger(value) && context?.source;
      return (digits && /^-?\d+$/.test(digits) ? exact(key, digits) : undefined) ?? value;
    },
  );
}

function updated(body: Json | undefined, before: Entry | undefined, now: Entry): Json {
  if (!body) return { ...now };
  const position = Array.from(now.position ?? []);
  if (position.some((at, k) => at !== (before?.position?.[k] ?? 0))) body.position = position;
  if (turned(before, now))
    Object.assign(body, now.rotation ? { rotation: now.rotation } : { angle: now.angle });
  if (Boolean(now.anchored) !== Boolean(before?.anchored)) body.anchored = now.anchored;
  return body;
}

/** A body's id is its index, so removals renumber the excluded pairs. */
function renumbered(pairs: unknown[][], excluded: number[], entries: Entries): unknown[][] {
  let count = 0;
  const ids = entries.map((entry) => (entry ? count++ : -1));
  return pairs.flatMap((pair, i) => {
    const now = [ids[excluded[2 * i]], ids[excluded[2 * i + 1]]];
    return now.includes(-1)
      ? []
      : [pair.map((body, side) => (typeof body === 'string' ? body : now[side]))];
  });
}

/** A body a line. */
function print(scene: Json): string {
  const members = Object.entries(scene).map(([key, value]) => {
    const lines =
      key === 'bodies' && (value as Json[]).map((body) => `\n  ${JSON.stringify(body)}`);
    return `${JSON.stringify(key)}: ${lines ? `[${lines.join(',')}]` : JSON.stringify(value)}`;
  });
  return `{${members.join(',\n ')}}\n`;
}

export function readScene(name: string, text: string, meshes: Meshes = new Map()): Source {
  const json = parse(text, (key, digits) =>
    key === 'category' || key === 'mask' ? digits : undefined,
  );
  const scene = describeScene(json, meshes);
  return {
    name,
    ...scene,
    write(entries) {
      const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };
      const file = parse(text, (_, digits) => rawJSON?.(digits)) as Json & { bodies: Json[] };
      file.bodies = entries.flatMap((now, id) =>
        now ? [updated(file.bodies.at(id), scene.entries.at(id), now)] : [],
      );
      if (Array.isArray(file.exclude))
        file.exclude = renumbered(file.exclude as unknown[][], scene.excluded ?? [], entries);
      return { name, bytes: encode({ text: print(file), encoding: 'utf-8' }) };
    },
  };
}

/** Bodies that came from no scene file. */
export function sceneOf(name: string, dimensions: Dimensions, bodies: Entry[]): Source {
  return readScene(name, JSON.stringify({ version: 1, dimensions, bodies }));
}
