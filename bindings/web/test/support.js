import assert from 'node:assert/strict';

export function seeded(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

export function near(actual, expected, tolerance = 1e-9) {
  const [got, wanted] = [actual, expected].map((value) =>
    typeof value === 'number' ? [value] : [...value],
  );
  const close =
    got.length === wanted.length &&
    got.every((value, i) => Math.abs(value - wanted[i]) <= tolerance);
  assert.ok(close, `[${got}] is not within ${tolerance} of [${wanted}]`);
}

/** The deepest overlap among rectangles given by their top-left corners, by comparing every two. */
export function deepestOverlap(items) {
  const depth = (a, b, at, size) => Math.min(a[at] + a[size] - b[at], b[at] + b[size] - a[at]);
  let deepest = -Infinity;
  for (const [i, a] of items.entries())
    for (const b of items.slice(i + 1))
      deepest = Math.max(deepest, Math.min(depth(a, b, 'x', 'width'), depth(a, b, 'y', 'height')));
  return deepest;
}

export const ball = (position, radius = 0.5) => ({ shape: { type: 'sphere', radius }, position });

export const box = (position, size = position.map(() => 1)) => ({
  shape: { type: 'box', size },
  position,
});

export const TETRAHEDRON = {
  points: [
    [0, 0, 0],
    [4, 0, 0],
    [0, 4, 0],
    [0, 0, 4],
  ],
  triangles: [
    [0, 2, 1],
    [0, 1, 3],
    [0, 3, 2],
    [1, 2, 3],
  ],
};

/** Every 3D shape, with the height of its lowest point. */
export const SOLIDS = [
  [{ type: 'sphere', radius: 1 }, -1],
  [{ type: 'box', size: [1, 2, 3] }, -1.5],
  [{ type: 'capsule', radius: 0.5, length: 3 }, -2],
  [{ type: 'cylinder', radius: 0.5, length: 3 }, -1.5],
  [{ type: 'cone', radius: 0.5, length: 2 }, -1],
  [{ type: 'ellipsoid', radii: [1, 2, 0.5] }, -0.5],
  [{ type: 'hull', points: TETRAHEDRON.points }, 0],
  [{ type: 'mesh', ...TETRAHEDRON }, 0],
  [
    {
      type: 'height_field',
      heights: [
        [0, 1],
        [1, 2],
        [0, 1],
      ],
      spacing: [1, 2],
      thickness: 0.25,
    },
    -0.25,
  ],
  [{ type: 'compound', children: [ball([0, 0, -2]), box([1, 0, 0])] }, -2.5],
];

const ELL = [
  [0, 0],
  [3, 0],
  [3, 1],
  [1, 1],
  [1, 3],
  [0, 3],
];

/** Every 2D shape, with its least y. */
export const FIGURES = [
  [{ type: 'circle', radius: 1 }, -1],
  [{ type: 'box', size: [1, 3] }, -1.5],
  [{ type: 'capsule', radius: 0.5, length: 3 }, -2],
  [{ type: 'ellipsoid', radii: [2, 0.5] }, -0.5],
  [{ type: 'polygon', points: ELL }, 0],
  [{ type: 'outline', points: ELL }, 0],
  [
    {
      type: 'mesh',
      points: ELL,
      edges: [
        [0, 1],
        [1, 2],
        [2, 0],
      ],
    },
    0,
  ],
  [{ type: 'compound', children: [ball([0, -2]), box([1, 0])] }, -2.5],
];
