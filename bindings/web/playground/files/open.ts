import { Model } from '../model.js';
import { MESH_FILE, readMesh } from './meshes.js';
import { readScene } from './scene-source.js';
import type { Meshes } from './scene.js';
import { readTable } from './table-source.js';
import { decode } from './text.js';

async function naming<T>(file: File, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    throw new Error(`${file.name}: ${(cause as Error).message}`, { cause });
  }
}

/** Opens one table, or one scene and the mesh files that it names. */
export async function openFiles(files: File[]): Promise<Model> {
  const documents = files.filter(
    ({ name }) => !MESH_FILE.test(name) && !/\.(bin|mtl|png|jpe?g)$/i.test(name),
  );
  if (documents.length !== 1)
    throw new Error('Open one table (CSV), or one scene (JSON) together with its mesh files.');
  const meshes: Meshes = new Map();
  for (const file of files.filter(({ name }) => MESH_FILE.test(name)))
    meshes.set(file.name, await naming(file, () => readMesh(file, files)));

  const [file] = documents;
  return naming(file, async () => {
    const content = decode(new Uint8Array(await file.arrayBuffer()));
    const isScene = /\.json$/i.test(file.name) || content.text.trimStart().startsWith('{');
    return new Model(
      isScene ? readScene(file.name, content.text, meshes) : readTable(file.name, content),
    );
  });
}
