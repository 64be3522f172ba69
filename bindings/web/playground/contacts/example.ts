import type { Entry } from '../model.js';

/** A turn about an axis, as a quaternion. */
function turn(axis: number[], degrees: number): number[] {
  const half = (degrees * Math.PI) / 360;
  return [...axis.map((value) => (value / Math.hypot(...axis)) * Math.sin(half)), Math.cos(half)];
}

const ring = (radius: number, z: number, phase: number): number[][] =>
  Array.from({ length: 6 }, (_, i) => {
    const angle = ((i + phase) * Math.PI) / 3;
    return [radius * Math.cos(angle), radius * Math.sin(angle), z];
  });

/** Shapes that overlap a little, so that each method has a pair to serve. */
export const EXAMPLE: Entry[] = [
  { name: 'floor', shape: { type: 'plane', normal: [0, 0, 1], offset: 0 } },
  { name: 'crate', shape: { type: 'box', size: [2.4, 2.4, 1.6] }, position: [0, 0, 0.75] },
  {
    name: 'cube',
    shape: { type: 'box', size: [1.4, 1.4, 1.4] },
    position: [-0.2, 0.1, 2.13],
    rotation: turn([0, 0, 1], 35),
  },
  { name: 'ball', shape: { type: 'sphere', radius: 0.95 }, position: [1.9, -0.7, 1.15] },
  {
    name: 'gem',
    shape: { type: 'hull', points: [...ring(1.05, 0, 0), ...ring(0.6, 0.55, 0.5), [0, 0, -1.1]] },
    position: [-2.1, -1.5, 1.55],
    rotation: turn([1, 1, 0], 25),
  },
  {
    name: 'drum',
    shape: { type: 'cylinder', radius: 0.85, length: 1.7 },
    position: [-3.4, -0.7, 0.8],
  },
  {
    name: 'pill',
    shape: { type: 'capsule', radius: 0.42, length: 1.9 },
    position: [1.0, 0.2, 3.0],
    rotation: turn([0.3, 1, 0], 115),
  },
  { name: 'cone', shape: { type: 'cone', radius: 0.95, length: 2.3 }, position: [3.3, 1.9, 1.1] },
  {
    name: 'egg',
    shape: { type: 'ellipsoid', radii: [1.0, 0.62, 0.62] },
    position: [4.1, 1.35, 1.1],
    rotation: turn([0, 1, 1], 35),
  },
];
