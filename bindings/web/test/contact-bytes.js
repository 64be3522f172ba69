/* Opens a scene file as the playground does, and writes its contacts' bytes to standard output.
   bindings/python/tests/across_bindings.py compares them with those from C and from Python. */
import { readFileSync } from 'node:fs';

import { openFiles } from './open-files.js';

const { world } = await openFiles([new File([readFileSync(process.argv[2])], 'scene.json')]);
const { pairs, offsets, normals, distances, points, pointDistances } = world.detect();
const counts = offsets.subarray(1).map((end, i) => end - offsets[i]);
for (const column of [pairs, counts, normals, distances, points, pointDistances])
  process.stdout.write(new Uint8Array(column.buffer, column.byteOffset, column.byteLength));
