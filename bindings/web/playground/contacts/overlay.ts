/* Contacts drawn over the solids: each point, the depth between its witnesses, and the normal. */
import type { Contact } from 'abut';
import * as three from 'three';

import { AMBER, ROSE } from '../page.js';

/** Past this many points, they are drawn as plain lines. */
const MAX_DETAILED = 2000;
const UP = new three.Vector3(0, 1, 0);

interface Mark {
  position: three.Vector3;
  normal: three.Vector3;
  distance: number;
}

export class Overlay extends three.Group {
  /** `unit` is the length of an arrow. */
  constructor(
    contacts: Contact[],
    origin: three.Vector3,
    readonly unit: number,
  ) {
    super();
    const marks = contacts.flatMap(({ normal, points }) =>
      points.map(({ position, distance }) => ({
        position: new three.Vector3(...position).sub(origin),
        normal: new three.Vector3(...normal),
        distance,
      })),
    );
    if (marks.length > MAX_DETAILED) this.#addLines(marks);
    else if (marks.length) this.#addSolids(marks);
    this.children.forEach((child, i) => (child.renderOrder = 1 + i));
  }

  #addSolids(marks: Mark[]): void {
    const { unit } = this;
    const rod = (radius: number, length: number): three.BufferGeometry =>
      new three.CylinderGeometry(radius * unit, radius * unit, length, 8);
    this.#addInstances(marks, AMBER, rod(0.016, 0.8 * unit).translate(0, 0.4 * unit, 0));
    this.#addInstances(
      marks,
      AMBER,
      new three.ConeGeometry(0.065 * unit, 0.22 * unit, 10).translate(0, 0.89 * unit, 0),
    );
    this.#addInstances(marks, ROSE, rod(0.05, 1), ({ distance }) => Math.abs(distance));
    this.#addInstances(marks, '#fff', new three.SphereGeometry(0.06 * unit, 10, 6));
  }

  #addInstances(
    marks: Mark[],
    color: string,
    geometry: three.BufferGeometry,
    stretch: (mark: Mark) => number = () => 1,
  ): void {
    const material = new three.MeshBasicMaterial({ color, depthTest: false, transparent: true });
    const mesh = new three.InstancedMesh(geometry, material, marks.length);
    marks.forEach((mark, i) => {
      const turn = new three.Quaternion().setFromUnitVectors(UP, mark.normal);
      mesh.setMatrixAt(
        i,
        new three.Matrix4().compose(mark.position, turn, new three.Vector3(1, stretch(mark), 1)),
      );
    });
    this.add(mesh);
  }

  #addLines(marks: Mark[]): void {
    const ends = marks.flatMap(({ position, normal }) => [
      position,
      position.clone().addScaledVector(normal, this.unit),
    ]);
    const material = new three.LineBasicMaterial({
      color: AMBER,
      depthTest: false,
      transparent: true,
      opacity: 0.6,
    });
    this.add(new three.LineSegments(new three.BufferGeometry().setFromPoints(ends), material));
  }
}
