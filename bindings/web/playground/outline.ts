/* Convex shapes in the plane as polygons, for drawing. */
import { convexHull, type Pose, type Shape } from 'abut';

export type Point = number[];

const ROUND_STEPS = 96;

export function placed([x, y]: Point, { position = [0, 0], angle = 0 }: Pose): Point {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return [position[0] + cos * x - sin * y, position[1] + sin * x + cos * y];
}

/** An ellipse, pulled apart along y by `length`. */
function round(radiusX: number, radiusY: number, length = 0): Point[] {
  return [1, -1].flatMap((side) =>
    Array.from({ length: ROUND_STEPS / 2 + 1 }, (_, i) => {
      const turn = (2 * Math.PI * i) / ROUND_STEPS;
      return [side * radiusX * Math.cos(turn), side * (radiusY * Math.sin(turn) + length / 2)];
    }),
  );
}

/** Anticlockwise. Empty for a shape that is not convex, or has no end. */
export function outline(shape: Shape): Point[] {
  switch (shape.type) {
    case 'sphere':
    case 'circle':
      return round(shape.radius, shape.radius);
    case 'capsule':
      return round(shape.radius, shape.radius, shape.length);
    case 'ellipsoid':
      return round(shape.radii[0], shape.radii[1]);
    case 'box': {
      const [x, y] = [shape.size[0] / 2, shape.size[1] / 2];
      return [
        [x, y],
        [-x, y],
        [-x, -y],
        [x, -y],
      ];
    }
    case 'hull':
    case 'polygon':
      return convexHull(shape.points, 2).points;
    default:
      return [];
  }
}

/** Vectors as lists, whether they were given so or packed. */
export function unpacked(vectors: ArrayLike<unknown>, width: number): number[][] {
  const numbers = Array.from(vectors).flat() as number[];
  return Array.from({ length: numbers.length / width }, (_, i) =>
    numbers.slice(i * width, (i + 1) * width),
  );
}
