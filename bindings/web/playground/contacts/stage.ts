/* The 3D picture: a camera that orbits, lights, and groups that are swapped as the model changes. */
import * as three from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';

import type { Point } from '../outline.js';

function dispose(group: three.Object3D): void {
  group.traverse((object) => {
    const { geometry, material } = object as Partial<
      three.Mesh<three.BufferGeometry, three.Material>
    >;
    geometry?.dispose();
    material?.dispose();
    if (object instanceof three.InstancedMesh) object.dispose();
  });
}

export class Stage {
  readonly camera = new three.PerspectiveCamera(32);
  readonly #scene = new three.Scene();
  readonly #layers = new Map<string, three.Object3D>();
  readonly #size = new three.Vector2();
  readonly #orbit: OrbitControls;
  /** Made when it is first needed, so that the other views work without WebGL. */
  #renderer: three.WebGLRenderer | undefined;
  /** Layers that were replaced. They outlast one more frame, so that their shaders stay compiled. */
  readonly #retired: three.Object3D[] = [];

  constructor(
    readonly canvas: HTMLCanvasElement,
    onOrbit: () => void,
  ) {
    this.camera.up.set(0, 0, 1);
    this.#orbit = new OrbitControls(this.camera, canvas);
    this.#orbit.addEventListener('change', onOrbit);
    const sky = new three.HemisphereLight('#ffffff', '#2b3560', 1.5);
    const sun = new three.DirectionalLight('#ffffff', 2);
    sky.position.set(0, 0, 1);
    sun.position.set(-2, -3, 4);
    this.#scene.add(sky, sun);
  }

  /** Looks at the origin from where a ball of this radius fills the picture. */
  frameRadius(radius: number): void {
    this.camera.position.set(0.22, -1, 0.5).setLength(2.8 * radius);
    Object.assign(this.camera, { near: radius / 100, far: radius * 100 });
    this.#orbit.target.set(0, 0, 0);
    this.#orbit.update();
  }

  setLayer(name: string, layer: three.Object3D): void {
    const old = this.#layers.get(name);
    if (old) this.#retired.push(old.removeFromParent());
    this.#layers.set(name, layer);
    this.#scene.add(layer);
  }

  get resized(): boolean {
    return this.#size.x !== this.canvas.clientWidth || this.#size.y !== this.canvas.clientHeight;
  }

  render(): void {
    const { canvas, camera, resized } = this;
    const { x: width, y: height } = this.#size.set(canvas.clientWidth, canvas.clientHeight);
    this.#renderer ??= new three.WebGLRenderer({ canvas, antialias: true, alpha: true });
    if (resized) this.#renderer.setDrawingBufferSize(width, height, Math.min(2, devicePixelRatio));
    camera.aspect = width / height;
    camera.zoom = Math.min(1, camera.aspect / 1.2);
    camera.updateProjectionMatrix();
    this.#renderer.render(this.#scene, camera);
    this.#retired.splice(0).forEach(dispose);
  }

  /** From the canvas's corner; undefined for a point behind the camera. */
  pixelOf(point: three.Vector3): Point | undefined {
    const { x, y, z } = point.clone().project(this.camera);
    return Math.abs(z) > 1
      ? undefined
      : [((1 + x) / 2) * this.#size.x, ((1 - y) / 2) * this.#size.y];
  }

  rayAt({ clientX, clientY }: MouseEvent): three.Raycaster {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const ray = new three.Raycaster();
    ray.setFromCamera(
      new three.Vector2((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height),
      this.camera,
    );
    return ray;
  }
}
