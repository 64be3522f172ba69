/* The Contacts view: a 3D model whose shapes are moved and turned freely, through each other. */
import type { Contact } from 'abut';
import * as three from 'three';

import { sceneOf } from '../files/scene-source.js';
import { Model } from '../model.js';
import type { Point } from '../outline.js';
import {
  ANCHORED,
  counterRows,
  element,
  find,
  formatLength,
  methodTag,
  notify,
  Panel,
  plural,
  type View,
} from '../page.js';
import { EXAMPLE } from './example.js';
import { Overlay } from './overlay.js';
import { Solids } from './solids.js';
import { Stage } from './stage.js';

const MAX_LISTED = 30;
const RADIANS_A_PIXEL = 0.01;

interface Grip {
  id: number;
  /** The pointer's latest event, and where its ray then met a plane that faces the camera. */
  event: PointerEvent;
  point: three.Vector3;
}

export class ContactsView implements View {
  model = new Model(sceneOf('shapes.json', 3, EXAMPLE));
  readonly #panel: Panel;
  readonly #stage: Stage;
  #solids: Solids;
  #listed: Contact[] = [];
  #selected: number | undefined;
  #grip: Grip | undefined;
  #moved = true;
  #stale = true;

  constructor(readonly root: HTMLElement) {
    this.#panel = new Panel(root);
    this.#stage = new Stage(find(root, 'canvas', HTMLCanvasElement), () => (this.#stale = true));
    this.#solids = this.#build();
    this.#panel.onClick({
      settle: () => {
        notify(this.model.settle());
        this.#moved = true;
      },
      reset: () => this.open(new Model(this.model.source)),
    });
    /* Caught on the way down, so that a press on a body never reaches the orbit. */
    const stage = find(root, '.stage', HTMLElement);
    stage.addEventListener('pointerdown', (event) => this.#grab(event), { capture: true });
    stage.onpointermove = (event) => this.#drag(event);
    stage.onpointerup = stage.onpointercancel = () => (this.#grip = undefined);
  }

  open(model: Model): void {
    this.model.world.dispose();
    this.model = model;
    this.#selected = this.#grip = undefined;
    this.#solids = this.#build();
    this.#moved = true;
  }

  frame(): void {
    const moved = this.#moved;
    if (!moved && !this.#stale && !this.#stage.resized) return;
    this.#moved = this.#stale = false;
    if (moved) this.#detect();
    this.#stage.render();
    this.#labelDepths();
  }

  /** Where a body is on the page. */
  pixelOf(id: number): Point | undefined {
    const { left, top } = this.#stage.canvas.getBoundingClientRect();
    const pixel = this.#pixelAt(this.model.world.positions([id]));
    return pixel && [left + pixel[0], top + pixel[1]];
  }

  #pixelAt(position: ArrayLike<number>): Point | undefined {
    return this.#stage.pixelOf(new three.Vector3().fromArray(position).sub(this.#solids.origin));
  }

  #build(): Solids {
    const { min, max } = this.model.extent();
    const box = new three.Box3(new three.Vector3(...min), new three.Vector3(...max));
    const { center, radius } = box.getBoundingSphere(new three.Sphere());
    const solids = new Solids(this.model, center, 1.15 * (radius || 1));
    for (const enclosure of this.model.enclosures()) {
      const walls = new three.Box3(
        new three.Vector3(...enclosure.min),
        new three.Vector3(...enclosure.max),
      );
      solids.add(
        new three.Box3Helper(walls.intersect(box).translate(center.clone().negate()), ANCHORED),
      );
    }
    this.#stage.setLayer('solids', solids);
    this.#stage.frameRadius(radius || 1);
    return solids;
  }

  #grab(event: PointerEvent): void {
    if (event.button !== 0 || !event.isPrimary) return;
    const hit = this.#solids.pick(this.#stage.rayAt(event));
    this.#moved ||= hit?.id !== this.#selected;
    this.#selected = hit?.id;
    if (!hit) return;
    event.stopPropagation();
    this.#stage.canvas.setPointerCapture(event.pointerId);
    this.#grip = { ...hit, event };
  }

  #drag(event: PointerEvent): void {
    const grip = this.#grip;
    if (grip?.event.pointerId !== event.pointerId) return;
    const [{ world }, { camera }] = [this.model, this.#stage];
    const ids = [grip.id];
    const facing = new three.Plane().setFromNormalAndCoplanarPoint(
      camera.getWorldDirection(new three.Vector3()),
      grip.point,
    );
    const point =
      this.#stage.rayAt(event).ray.intersectPlane(facing, new three.Vector3()) ?? grip.point;
    if (event.shiftKey === this.#panel.input('tool').checked) {
      const axis = new three.Vector3(
        event.clientY - grip.event.clientY,
        event.clientX - grip.event.clientX,
        0,
      );
      const angle = axis.length() * RADIANS_A_PIXEL;
      const turn = new three.Quaternion().setFromAxisAngle(
        axis.normalize().applyQuaternion(camera.quaternion),
        angle,
      );
      turn.multiply(new three.Quaternion().fromArray(world.rotations(ids))).normalize();
      world.setPoses({ ids, rotations: turn.toArray() });
    } else {
      const position = new three.Vector3()
        .fromArray(world.positions(ids))
        .add(point)
        .sub(grip.point);
      world.setPoses({ ids, positions: position.toArray() });
    }
    this.#grip = { id: grip.id, event, point };
    this.#moved = true;
  }

  #detect(): void {
    const { world } = this.model;
    const found = world.detect();
    const contacts = [...found];
    const side = 100 * world.correct({ passes: 0 }).slop || this.#solids.radius / 5;
    this.#solids.update(this.#selected);
    this.#stage.setLayer('overlay', new Overlay(contacts, this.#solids.origin, 0.45 * side));

    const held = ({ a, b }: Contact): boolean => a === this.#selected || b === this.#selected;
    this.#listed = [
      ...contacts.filter(held),
      ...contacts.filter((contact) => !held(contact)),
    ].slice(0, MAX_LISTED);
    const rows = this.#listed.map((contact) => this.#row(contact, held(contact)));
    const more = contacts.length - rows.length;
    if (more) rows.push(element('li', '', element('span', '', `and ${plural(more, 'other')}`)));
    this.#panel.showRows(rows);
    this.#panel.showFigures({ Bodies: world.count, ...counterRows(found.counters) });
  }

  #row({ a, b, distance }: Contact, held: boolean): HTMLElement {
    const { model } = this;
    const concave = [a, b].some((id) =>
      ['mesh', 'height_field', 'compound'].includes(model.entry(id).shape.type),
    );
    const row = element(
      'li',
      '',
      element('span', '', `${model.nameOf(a)} · ${model.nameOf(b)}`),
      methodTag(concave ? 'parts' : model.world.trace(a, b).method),
      element('span', '', formatLength(distance)),
    );
    row.ariaCurrent = String(held);
    return row;
  }

  #labelDepths(): void {
    const labels = this.#listed.flatMap(({ points, distance }) => {
      const pixel = this.#pixelAt(points[0].position);
      if (!pixel) return [];
      const label = element('span', '', formatLength(distance));
      Object.assign(label.style, { left: `${pixel[0]}px`, top: `${pixel[1]}px` });
      return [label];
    });
    find(this.root, '.labels', HTMLElement).replaceChildren(...labels);
  }
}
