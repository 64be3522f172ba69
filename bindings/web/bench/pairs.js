// The overlapping pairs of 100,000 rectangles, beside Flatbush in the same run: npm run bench
import { overlappingPairs, Tree } from 'abut';
import Flatbush from 'flatbush';

const COUNT = 100_000;
const FRAMES = 11;

let state = 1;
const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
const gaussian = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());

/** Each gives the centre of rectangle i on axis k. @type {Record<string, (i: number, k: number) => number>} */
const SCENES = {
  even: () => 12_000 * random(),
  clumps: (i, k) => 1000 * Math.floor((Math.floor(i / 200) / 23 ** k) % 23) + 130 * gaussian(),
};

/** Sorting is left out, though abut's pairs come sorted.
    @type {(mins: Float64Array, maxs: Float64Array) => number[]} */
function flatbushPairs(mins, maxs) {
  const index = new Flatbush(COUNT);
  for (let i = 0; i < 2 * COUNT; i += 2) index.add(mins[i], mins[i + 1], maxs[i], maxs[i + 1]);
  index.finish();
  /** @type {number[]} */
  const pairs = [];
  let a = 0;
  /* Collecting in the filter spares Flatbush from filling a list for each search. */
  const collect = (/** @type {number} */ b) => {
    if (a < b) pairs.push(a, b);
    return false;
  };
  for (; a < COUNT; a++)
    index.search(mins[2 * a], mins[2 * a + 1], maxs[2 * a], maxs[2 * a + 1], collect);
  return pairs;
}

/** @type {(pairs: ArrayLike<number>) => string} */
const asSet = (pairs) =>
  new Float64Array(pairs.length / 2)
    .map((_, i) => pairs[2 * i] * COUNT + pairs[2 * i + 1])
    .sort()
    .join();

/** @type {(times: number[]) => number} */
const median = (times) => times.sort((a, b) => a - b)[times.length >> 1];

for (const [scene, centreOf] of Object.entries(SCENES)) {
  const sides = new Float64Array(2 * COUNT).map(() => 20 * Math.exp(0.45 * gaussian()));
  const mins = sides.map((side, at) => centreOf(at >> 1, at & 1) - side / 2);
  const maxs = mins.map((min, at) => min + sides[at]);
  const velocities = sides.map(() => random() - 0.5);
  const tree = new Tree({ dimensions: 2 });
  const ways = {
    Flatbush: () => flatbushPairs(mins, maxs),
    overlappingPairs: () => overlappingPairs(mins, maxs, { dimensions: 2 }),
    'a kept Tree': () => (tree.set(mins, maxs), tree.pairs()),
  };
  const runs = Object.entries(ways).map(([name, find]) => ({
    name,
    find,
    times: /** @type {number[]} */ ([]),
  }));
  for (let frame = 0; frame < FRAMES; frame++) {
    velocities.forEach((velocity, at) => ((mins[at] += velocity), (maxs[at] += velocity)));
    for (const { find, times } of runs) {
      const start = performance.now();
      find();
      times.push(performance.now() - start);
    }
  }

  const expected = runs[0].find();
  console.log(
    `${scene}: ${COUNT} rectangles, ${expected.length / 2} pairs, median of ${FRAMES} frames`,
  );
  for (const { name, find, times } of runs) {
    if (asSet(find()) !== asSet(expected)) throw new Error(`${name} disagrees with Flatbush`);
    const ratio = median(runs[0].times) / median(times);
    console.log(
      `  ${name.padEnd(18)}${median(times).toFixed(1).padStart(7)} ms${ratio.toFixed(1).padStart(7)}x`,
    );
  }
}
