/* The mesh files that scenes name, read by three.js. */
import { type BufferGeometry, LoadingManager, Mesh, type Object3D, Vector3 } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { OBJLoader } from 'three/addons/loaders/OBJLoader.js';
import { PLYLoader } from 'three/addons/loaders/PLYLoader.js';
import { STLLoader } from 'three/addons/loaders/STLLoader.js';

import type { Triangles } from './scene.js';

export const MESH_FILE = /\.(obj|stl|ply|gltf|glb)$/i;

/** A glTF file's buffers come from the files opened with it, and never from the network. */
async function loadGltf(file: File, beside: File[]): Promise<Object3D> {
  const urls = new Map(beside.map((other) => [other.name, URL.createObjectURL(other)]));
  const manager = new LoadingManager().setURLModifier((url) =>
    /^(data|blob):/.test(url)
      ? url
      : (urls.get(decodeURIComponent(url).replace(/.*\//, '')) ?? 'data:,'),
  );
  try {
    return (await new GLTFLoader(manager).parseAsync(await file.arrayBuffer(), '')).scene;
  } finally {
    urls.forEach((url) => URL.revokeObjectURL(url));
  }
}

async function load(file: File, beside: File[]): Promise<Object3D> {
  if (/\.obj$/i.test(file.name)) return new OBJLoader().parse(await file.text());
  if (/\.stl$/i.test(file.name)) return new Mesh(new STLLoader().parse(await file.arrayBuffer()));
  if (/\.ply$/i.test(file.name)) return new Mesh(new PLYLoader().parse(await file.arrayBuffer()));
  return loadGltf(file, beside);
}

export async function readMesh(file: File, beside: File[]): Promise<Triangles> {
  const root = await load(file, beside);
  const mesh: Triangles = { points: [], triangles: [] };
  root.updateMatrixWorld();
  root.traverse((object) => {
    if (!(object instanceof Mesh)) return;
    const {
      index,
      attributes: { position },
    } = object.geometry as BufferGeometry;
    const first = mesh.points.length;
    for (let i = 0; i < position.count; i++)
      mesh.points.push(
        new Vector3().fromBufferAttribute(position, i).applyMatrix4(object.matrixWorld).toArray(),
      );
    for (let i = 0; i + 2 < (index ?? position).count; i += 3)
      mesh.triangles.push(
        [i, i + 1, i + 2].map((corner) => first + (index?.getX(corner) ?? corner)),
      );
  });
  if (!mesh.triangles.length) throw new Error('it holds no triangles');
  return mesh;
}
