import assert from 'node:assert/strict';
import test from 'node:test';

import { settle } from 'abut';

import { deepestOverlap, near, seeded } from './support.js';

const card = (id, x, y, more) => ({ id, x, y, width: 50, height: 50, ...more });

function crowd(count, spread, seed = 3) {
  const random = seeded(seed);
  return Array.from({ length: count }, (_, i) =>
    card(`card ${i}`, spread * random(), spread * random(), {
      width: 20 + 60 * random(),
      height: 20 + 20 * random(),
    }),
  );
}

test('it gives copies with every key kept, and leaves alone what overlaps nothing', () => {
  const items = [
    card('a', 0, 0, { anchored: true }),
    card('b', 40, 0, { colour: 'red' }),
    card('c', 0.1, 300.7, { width: 0.7 }),
  ];
  const settled = settle(Object.freeze(items.map(Object.freeze)), { slop: 0 });
  near(settled[1].x, 50, 0.5);
  assert.deepEqual(settled, [items[0], { ...items[1], x: settled[1].x }, items[2]]);
  assert.deepEqual([settled.report.moved, settled.report.overlapping], [['b'], []]);
  assert.deepEqual(settle([]), []);
});

test('x and y are the corner unless told otherwise', () => {
  const items = [card('a', 0, 0, { width: 100 }), card('b', 70, 0, { width: 10 })];
  assert.deepEqual(settle(items).report.moved, ['a', 'b']);
  assert.deepEqual(settle(items, { origin: 'centre' }), items);
});

test('at slop 0 nothing overlaps, even by the rounding of x + width', () => {
  for (let seed = 1; seed <= 10; seed++) {
    const settled = settle(crowd(150, 500, seed), { slop: 0 });
    assert.ok(deepestOverlap(settled) <= 0, `${deepestOverlap(settled)}`);
    assert.deepEqual(settle(settled, { slop: 0 }), settled);
  }
});

test('items laid edge to edge stay put', () => {
  const row = crowd(100, 0).map((item) => ({ ...item, x: 0.1 }));
  row.forEach((item, i) => i && (item.x = row[i - 1].x + row[i - 1].width));
  assert.deepEqual(settle(row, { slop: 0 }), row);
});

test('ids break ties, so the order of the array does not matter', () => {
  const items = ['b', 'a', '10', '9', 9, 10, 'é', '猫', '__proto__', ''].map((id) =>
    card(id, 5, 5),
  );
  const settled = settle(items, { slop: 0 });
  assert.ok(deepestOverlap(settled) <= 0);
  assert.deepEqual(settle(items.toReversed(), { slop: 0 }), settled.toReversed());
});

test('gap, walls and snapping hold', () => {
  const walls = { x: -50, y: -50, width: 600, height: 600 };
  const settled = settle(crowd(60, 400), { slop: 0, gap: 4, snap: 1, walls });
  assert.ok(deepestOverlap(settled) <= -4);
  for (const { x, y, width, height } of settled) {
    assert.ok(Number.isInteger(x) && Number.isInteger(y), `${x}, ${y}`);
    assert.ok(Math.min(x, y) >= -50 && Math.max(x + width, y + height) <= 550);
  }
});

test('given ids, it settles only those and what they push', () => {
  const items = [card('a', 0, 0), card('b', 10, 0), card('c', 900, 0), card('d', 910, 0)];
  assert.deepEqual(settle(items, { ids: ['d'] }).report.moved, ['c', 'd']);
  assert.deepEqual(settle(items, { ids: [] }), items);
});

test('the report names what found no room', () => {
  const { report } = settle([card('a', 0, 0), card('b', 0, 0)], {
    walls: { x: 0, y: 0, width: 60, height: 60 },
  });
  assert.deepEqual(report.overlapping, ['a', 'b']);
});

test('a bad item is named by its place in the array', () => {
  const refused = (item, message, options) =>
    assert.throws(() => settle([card('z', 0, 0), item], options), { message });
  refused(card('a', NaN, 0), /items\[1\]: x: expected a finite number, and got NaN/);
  refused(card('a', '3', 0), /items\[1\]: x: .* "3"/);
  refused(card('a', 0, 0, { height: -1 }), /items\[1\]: height: expected 0 or more/);
  refused(card('a', 0, 0, { mass: 0 }), /items\[1\]: mass/);
  refused(card('z', 0, 0), /items\[0\] and items\[1\] have the same id, "z"/);
  refused(card('a', 0, 0), /no item has the id "q"/, { ids: ['q'] });
  refused(card('a', 0, 0), /origin: expected one of/, { origin: 'middle' });
});
