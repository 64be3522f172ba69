/* Scenes as docs/files.md describes them. Numbers are checked by the engine, which names the body. */
import type { Dimensions, PosedShape, Shape, Walls, WorldSettings } from 'abut';

import type { Entry, Source } from '../model.js';
import { type Json, knownKeys, listAt, objectAt } from './keys.js';

export interface Triangles {
  points: number[][];
  triangles: number[][];
}

/** The mesh files that came with a scene, by name without their folder. */
export type Meshes = Map<string, Triangles>;

const SCENE_KEYS = [
  'version',
  'dimensions',
  'bodies',
  'shapes',
  'margin',
  'anchored_pairs',
  'exclude',
  'walls',
  'period',
];
const CHILD_KEYS = ['shape', 'name', 'position', 'rotation', 'angle'];
const BODY_KEYS = [
  ...CHILD_KEYS,
  'mass',
  'priority',
  'anchored',
  'enabled',
  'sensor',
  'margin',
  'category',
  'mask',
  'actor',
  'self_collision',
];
const SHAPE_KEYS = new Map(
  Object.entries({
    sphere: ['radius'],
    circle: ['radius'],
    box: ['size'],
    capsule: ['radius', 'length'],
    cylinder: ['radius', 'length'],
    cone: ['radius', 'length'],
    ellipsoid: ['radii'],
    plane: ['normal', 'offset'],
    hull: ['points'],
    polygon: ['points'],
    outline: ['points', 'mode'],
    mesh: ['points', 'triangles', 'edges', 'file', 'scale', 'mode'],
    height_field: ['heights', 'spacing', 'thickness'],
    compound: ['children'],
  }),
);

function bitsAt(place: string, value: unknown): unknown {
  if (typeof value !== 'string') return value;
  if (!/^(0x[\da-f]+|\d+)$/i.test(value))
    throw new Error(`${place}: "${value}" is not a whole number`);
  return BigInt(value);
}

class SceneReader {
  readonly strangers = new Set<string>();
  readonly scene: Json;
  readonly dimensions: Dimensions;
  /** Null while a shape is being read, to catch one that contains itself. */
  readonly #named = new Map<string, Shape | null>();

  constructor(
    json: unknown,
    readonly meshes: Meshes,
  ) {
    const version = objectAt('the scene', json).version ?? 1;
    if (version !== 1)
      throw new Error(`version is ${JSON.stringify(version)}, and this page reads version 1`);
    this.scene = this.#keys('the scene', json, SCENE_KEYS);
    const { dimensions = 3 } = this.scene;
    if (dimensions !== 2 && dimensions !== 3) throw new Error('dimensions: expected 2 or 3');
    this.dimensions = dimensions;
  }

  body(place: string, value: unknown): Entry {
    const { self_collision: selfCollision, ...body } = this.#keys(place, value, BODY_KEYS);
    if (body.name !== undefined && typeof body.name !== 'string')
      throw new Error(`${place}: name: expected text`);
    return {
      ...body,
      selfCollision,
      shape: this.#shape(`${place}: shape`, body.shape),
      category: bitsAt(`${place}: category`, body.category),
      mask: bitsAt(`${place}: mask`, body.mask),
    } as Entry;
  }

  settings(): WorldSettings {
    const { margin, period, anchored_pairs: anchoredPairs, walls } = this.scene;
    return { margin, period, anchoredPairs, walls: walls && this.#walls(walls) } as WorldSettings;
  }

  excluded(entries: Entry[]): number[] {
    const ids = new Map<unknown, number | null>();
    entries.forEach(({ name }, id) => ids.set(name, ids.has(name) ? null : id));
    return listAt('exclude', this.scene.exclude ?? []).flatMap((pair, i) => {
      const place = `exclude[${i}]`;
      if (listAt(place, pair).length !== 2) throw new Error(`${place}: expected two bodies`);
      return listAt(place, pair).map((body) => {
        const id = typeof body === 'number' ? body : ids.get(body);
        if (typeof id === 'number') return id;
        throw new Error(
          `${place}: ${id === null ? 'more than one' : 'no'} body is named ${JSON.stringify(body)}`,
        );
      });
    });
  }

  #keys(place: string, value: unknown, known: string[]): Json {
    return knownKeys(place, value, known, this.strangers);
  }

  #walls(value: unknown): Walls {
    const walls = this.#keys('walls', value, ['min', 'max']);
    const side = (name: string, open: number): number[] =>
      listAt(`walls: ${name}`, walls[name] ?? Array(this.dimensions).fill(null)).map(
        (at) => (at ?? open) as number,
      );
    return { min: side('min', -Infinity), max: side('max', Infinity) };
  }

  #shape(place: string, value: unknown): Shape {
    if (typeof value === 'string') return this.#namedShape(place, value);
    const { type } = objectAt(place, value);
    const keys = SHAPE_KEYS.get(type as string);
    if (!keys)
      throw new Error(
        `${place}: type: expected one of ${[...SHAPE_KEYS.keys()].join(', ')}, and got ${JSON.stringify(type)}`,
      );
    const shape = this.#keys(place, value, ['type', ...keys]);
    if (type === 'mesh') return this.#mesh(place, shape);
    if (type !== 'compound') return shape as unknown as Shape;
    const children = listAt(`${place}: children`, shape.children).map((given, i): PosedShape => {
      const child = this.#keys(`${place}: children[${i}]`, given, CHILD_KEYS);
      return { ...child, shape: this.#shape(`${place}: children[${i}]: shape`, child.shape) };
    });
    return { type, children };
  }

  #namedShape(place: string, name: string): Shape {
    const shapes = objectAt('shapes', this.scene.shapes ?? {});
    if (!Object.hasOwn(shapes, name)) throw new Error(`${place}: no shape is named "${name}"`);
    let shape = this.#named.get(name);
    if (shape === null) throw new Error(`${place}: the shape "${name}" contains itself`);
    if (!shape) {
      this.#named.set(name, null);
      shape = this.#shape(`shapes: ${name}`, shapes[name]);
      this.#named.set(name, shape);
    }
    return shape;
  }

  #mesh(place: string, { file, scale = 1, ...mesh }: Json): Shape {
    if (typeof scale !== 'number') throw new Error(`${place}: scale: expected a number`);
    if (typeof file === 'string') {
      const found = this.meshes.get(file.replace(/.*[/\\]/, ''));
      if (!found)
        throw new Error(
          `${place}: the mesh is in "${file}": open that file and the scene together`,
        );
      Object.assign(mesh, found);
    }
    const points = listAt(`${place}: points`, mesh.points).map((point, i) =>
      listAt(`${place}: points[${i}]`, point).map((at) =>
        typeof at === 'number' ? at * scale : at,
      ),
    );
    return { ...mesh, type: 'mesh', points } as Shape;
  }
}

export function describeScene(json: unknown, meshes: Meshes): Omit<Source, 'name' | 'write'> {
  const reader = new SceneReader(json, meshes);
  const entries = listAt('bodies', reader.scene.bodies).map((body, i) =>
    reader.body(`bodies[${i}]`, body),
  );
  return {
    dimensions: reader.dimensions,
    entries,
    settings: reader.settings(),
    excluded: reader.excluded(entries),
    warnings: [...reader.strangers].map(
      (key) => `The key "${key}" is unknown, and is kept as it is.`,
    ),
  };
}
