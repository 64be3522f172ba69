/* What abut-full adds, and that the two packages agree. */
import assert from 'node:assert/strict';
import test from 'node:test';

import * as compact from 'abut';

import { collide, Tree, World } from '../../../build/abut-full/dist/node.js';
import { ball, box, FIGURES, near, seeded, SOLIDS } from './support.js';

test('every shape sinks into a plane by what its lowest point says', () => {
  for (const [normal, shapes] of [
    [[0, 0, 1], SOLIDS],
    [[0, 1], FIGURES],
  ])
    for (const [shape, lowest] of shapes) {
      const floor = { shape: { type: 'plane', normal, offset: lowest + 0.125 } };
      const manifold = collide(floor, { shape }, { dimensions: normal.length });
      near([manifold.distance, ...manifold.normal], [-0.125, ...normal], 1e-6);
    }
});

test('queries find bodies by their shapes', () => {
  const world = new World({ dimensions: 2 });
  world.add([ball([0, 0], 1), box([5, 0])]);
  assert.deepEqual([...world.overlapPoints([0.9, 0.9, 0.5, 0.5]).offsets], [0, 0, 1]);
  assert.deepEqual([...world.overlapBoxes([0, 0], [5, 1], { ignored: [0] }).ids], [1]);
  const hits = world.castRays([9, 0], [-1, 0], { details: true });
  near([...hits.ids, ...hits.distances, ...hits.points, ...hits.normals], [1, 3.5, 5.5, 0, 1, 0]);
});

test('a tree finds the boxes that a box meets', () => {
  const tree = new Tree({ dimensions: 2 });
  tree.set([0, 0, 5, 5], [1, 1, 6, 6], [9, 4]);
  const { offsets, ids } = tree.overlapBoxes([0.7, 0.7, 8, 8], [3, 3, 9, 9]);
  assert.deepEqual([[...offsets], [...ids]], [[0, 1, 1], [9]]);
});

test('the smaller package says where the rest is', () => {
  assert.throws(() => new compact.World().overlapPoints([0, 0, 0]), /abut-full/);
  for (const [shape] of SOLIDS.slice(-3))
    assert.throws(() => new compact.World().add([{ shape }]), /abut-full/);
});

test('both give the same bits', () => {
  for (const [dimensions, shapes] of [
    [2, FIGURES],
    [3, SOLIDS],
  ]) {
    const random = seeded(5);
    const bodies = Array.from({ length: 70 }, (_, i) => {
      const [sin, cos] = [Math.sin(i), Math.cos(i)];
      return {
        shape: shapes[i % (shapes.length - 3)][0],
        position: Array.from({ length: dimensions }, () => (60 / dimensions ** 1.5) * random()),
        ...(dimensions === 2 ? { angle: i } : { rotation: [0.6 * sin, 0, 0.8 * sin, cos] }),
      };
    });
    const [small, full] = [compact.World, World].map((Kind) => {
      const world = new Kind({ dimensions });
      world.add(bodies);
      return { contacts: [...world.detect()], report: world.settle() };
    });
    assert.ok(full.contacts.length > 20);
    assert.deepEqual(small, full);
  }
});
