/* Settling the rectangles that layout code already has. */
import { indexAmong, requireInteger } from './ctypes.js';
import {
  AbutError,
  eachRow,
  located,
  mismatch,
  requireKnownOptions,
  requireObject,
  within,
} from './error.js';
import type { SettleOptions } from './solve.js';
import { overlappingPairs } from './tree.js';
import type { Body, Properties, Walls } from './types.js';
import { World } from './world.js';

export type ItemId = string | number;

export interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Item extends Rectangle, Pick<Properties, 'anchored' | 'mass' | 'priority'> {
  /** Breaks ties, so that the order of the array does not matter. */
  id?: ItemId;
}

export interface LayoutOptions extends Omit<SettleOptions, 'ids' | 'snapPoint'> {
  /** What x and y are: the top-left corner (the default) or the centre. `snap` applies to them. */
  origin?: 'corner' | 'centre' | 'center';
  /** A rectangle to keep the items inside. Its x and y are always its top-left corner. */
  walls?: Rectangle;
  /** Settles only these items, and those that they come to push. By default all of them. */
  ids?: readonly ItemId[];
}

/** An item is named by its id, or by its index if it has none. */
export interface LayoutReport {
  moved: ItemId[];
  /** The items that found no room. Unless cancelled, none means that the settle succeeded. */
  overlapping: ItemId[];
  depth: number;
  slop: number;
  passes: number;
  cancelled: boolean;
}

const OPTIONS = ['slop', 'gap', 'snap', 'maxPasses', 'onProgress', 'origin', 'walls', 'ids'];

function requireRectangle(rectangle: Rectangle): void {
  requireObject(rectangle);
  for (const key of ['x', 'y', 'width', 'height'] as const) {
    const value = rectangle[key];
    if (!Number.isFinite(value)) throw located(key, mismatch('a finite number', value));
    if (value < 0 && key !== 'x' && key !== 'y') throw located(key, mismatch('0 or more', value));
  }
}

function requireItem(item: Item): void {
  requireRectangle(item);
  const { id, mass = 1 } = item;
  if (id !== undefined && typeof id !== 'string' && !Number.isFinite(id))
    throw located('id', mismatch('a string or a number', id));
  if (!(Number.isFinite(mass) && mass > 0))
    throw located('mass', mismatch('a number above 0', mass));
  within('priority', () => requireInteger(item.priority ?? 0, -(2 ** 31), 2 ** 31 - 1));
}

/** Numbers, then strings by code unit (a locale's order differs between machines), then the rest. */
function compareIds(a: ItemId | undefined, b: ItemId | undefined): number {
  const rank = (id: unknown): number => (typeof id === 'number' ? 0 : id === undefined ? 2 : 1);
  if (a === undefined || b === undefined || typeof a !== typeof b) return rank(a) - rank(b);
  return a < b ? -1 : a > b ? 1 : 0;
}

/** The index of the item that each body stands for. */
function orderOf(items: readonly Item[]): number[] {
  const order = items.map((_, i) => i).sort((i, j) => compareIds(items[i].id, items[j].id));
  for (let k = 1; k < order.length; k++) {
    const { id } = items[order[k]];
    if (id !== undefined && id === items[order[k - 1]].id)
      throw new AbutError(
        `items[${order[k - 1]}] and items[${order[k]}] have the same id, ${JSON.stringify(id)}`,
      );
  }
  return order;
}

function wallsOf(walls: Rectangle): Walls {
  within('walls', () => requireRectangle(walls));
  return { min: [walls.x, walls.y], max: [walls.x + walls.width, walls.y + walls.height] };
}

function bodiesNamed(ids: readonly ItemId[], names: ItemId[]): number[] {
  const bodyOf = new Map(names.map((name, body) => [name, body]));
  const bodies: number[] = [];
  eachRow('ids', ids, (id) => {
    const body = bodyOf.get(id);
    if (body === undefined) throw new AbutError(`no item has the id ${JSON.stringify(id)}`);
    bodies.push(body);
  });
  return bodies;
}

/** The rectangles that overlap or stick out, as their owner works it out: by x + width. From their
    centres, those that lie edge to edge can seem to overlap by a rounding error. */
function misplaced(rectangles: Rectangle[], walls: Walls | undefined): number[] {
  const mins = rectangles.flatMap(({ x, y }) => [x, y]);
  const maxs = rectangles.flatMap(({ x, y, width, height }) => [x + width, y + height]);
  const reaches = (a: number, b: number): boolean =>
    maxs[2 * a] > mins[2 * b] && maxs[2 * a + 1] > mins[2 * b + 1];
  const found = new Set<number>();
  const pairs = overlappingPairs(mins, maxs, { dimensions: 2 });
  for (let i = 0; i < pairs.length; i += 2)
    if (reaches(pairs[i], pairs[i + 1]) && reaches(pairs[i + 1], pairs[i]))
      found.add(pairs[i]).add(pairs[i + 1]);
  for (let at = 0; walls && at < mins.length; at++)
    if (mins[at] < walls.min[at & 1] || maxs[at] > walls.max[at & 1]) found.add(at >> 1);
  return [...found];
}

/** Moves rectangles as little as it can until none overlap. Gives copies in the same order, with
    every other key kept, and leaves the input alone. The array also carries a `report`. */
export function settle<T extends Item>(
  items: readonly T[],
  options: LayoutOptions = {},
): T[] & { readonly report: LayoutReport } {
  requireKnownOptions(options, OPTIONS);
  eachRow('items', items, requireItem);
  const { origin = 'corner', walls, ids, ...rest } = options;
  const corner = within('origin', () => indexAmong(['corner', 'centre', 'center'], origin)) === 0;
  const order = orderOf(items);
  const names = order.map((i) => items[i].id ?? i);
  const inset = (size: number): number => (corner ? size / 2 : 0);
  const bodyOf = ({ x, y, width, height, anchored, mass, priority }: Item): Body => ({
    shape: { type: 'box', size: [width, height] },
    position: [x + inset(width), y + inset(height)],
    anchored: Boolean(anchored),
    mass,
    priority,
  });
  /* Taking half a size off again can round, and a grid's lines must be met exactly. */
  const { snap } = rest;
  const exact = (value: number): number => (snap ? Math.round(value / snap) * snap + 0 : value);

  const sorted = order.map((i) => items[i]);
  const room = walls && wallsOf(walls);
  const exacting = corner && rest.slop === 0 && !rest.gap && !snap;
  const seeds = ids ? bodiesNamed(ids, names) : exacting ? misplaced(sorted, room) : undefined;

  const world = new World({ dimensions: 2, walls: room });
  try {
    world.add(sorted.map(bodyOf));
    const { moves, overlapping, ...summary } = world.settle({
      ...rest,
      snapPoint: corner ? 'corner' : 'centre',
      ids: seeds,
    });
    const settled = items.map((item) => ({ ...item }));
    moves.ids.forEach((body, row) => {
      const item = settled[order[body]];
      const [x, y] = [2 * row, 2 * row + 1];
      if (moves.to[x] !== moves.from[x]) item.x = exact(moves.to[x] - inset(item.width));
      if (moves.to[y] !== moves.from[y]) item.y = exact(moves.to[y] - inset(item.height));
    });
    const named = (bodies: Uint32Array): ItemId[] => Array.from(bodies, (body) => names[body]);
    const report: LayoutReport = {
      moved: named(moves.ids),
      overlapping: named(overlapping),
      ...summary,
    };
    return Object.defineProperty(settled, 'report', { value: report }) as T[] & {
      report: LayoutReport;
    };
  } finally {
    world.dispose();
  }
}
