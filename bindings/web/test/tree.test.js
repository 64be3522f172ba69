import assert from 'node:assert/strict';
import test from 'node:test';

import { overlappingPairs, Tree } from 'abut';

import { seeded } from './support.js';

function bruteForce(mins, maxs, dimensions) {
  const axes = [0, 1, 2].slice(0, dimensions);
  const reaches = (a, b) => axes.every((k) => mins[dimensions * a + k] <= maxs[dimensions * b + k]);
  const pairs = [];
  for (let a = 0; a < mins.length / dimensions; a++)
    for (let b = a + 1; b < mins.length / dimensions; b++)
      if (reaches(a, b) && reaches(b, a)) pairs.push(a, b);
  return Uint32Array.from(pairs);
}

for (const dimensions of [2, 3])
  for (const Numbers of [Float32Array, Float64Array, Array])
    test(`pairs are those of brute force, from a ${dimensions}D ${Numbers.name}`, () => {
      const random = seeded(7);
      const mins = Numbers.from(
        { length: 600 * dimensions },
        () => Math.floor(200 * random()) / 10,
      );
      const maxs = mins.map((min) => min + Math.floor(30 * random()) / 10);
      const expected = bruteForce(mins, maxs, dimensions);
      assert.ok(expected.length > 100);
      assert.deepEqual(overlappingPairs(mins, maxs, { dimensions }), expected);
    });

test('no boxes give no pairs', () => {
  assert.deepEqual(overlappingPairs([], [], { dimensions: 2 }), new Uint32Array());
});

test('a tree moves and removes boxes under their ids', () => {
  const tree = new Tree({ dimensions: 2 });
  tree.set([0, 0, 1, 0, 5, 5], [1, 1, 2, 1, 6, 6], [9, 4, 7]);
  assert.deepEqual([...tree.pairs()], [4, 9]);
  tree.set([0, 0], [0.5, 0.5], [7]);
  tree.remove([4]);
  assert.deepEqual([tree.count, ...tree.pairs()], [2, 7, 9]);
  const { mins, maxs, parents } = tree.nodes();
  assert.ok(parents[0] === 0 && mins[0] <= 0 && maxs[1] >= 1);
});

test('bad boxes are refused, and the cause is named', () => {
  const refused = (mins, maxs, message, options = { dimensions: 2 }) =>
    assert.throws(() => overlappingPairs(mins, maxs, options), { name: 'AbutError', message });
  refused([0, 0, NaN, 0], [1, 1, 1, 1], /min.*1/);
  refused([2.5, 0], [-1e-9, 1], /row 0.*2\.5.*-1e-9/);
  refused([0, 0, 0], [1, 1, 1], /mins: expected rows of 2, and got 3 numbers/);
  refused([0, 0, 0, 0], [1, 1], /maxs: expected 2 rows/);
  refused([0, '0'], [1, 1], /mins\[1\]: expected a number, and got "0"/);
  refused(null, [], /mins: expected an array/);
  refused([], [], /dimensions: expected 2 or 3/, {});
});

test('too many pairs stop the search', () => {
  const heap = new Float32Array(2000);
  assert.throws(() => overlappingPairs(heap, heap, { dimensions: 2, maxPairs: 1000 }), {
    code: 'limit-exceeded',
  });
});
