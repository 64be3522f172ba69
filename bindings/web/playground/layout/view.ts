/* The Layout view: any 2D model, corrected a pass a frame while it is not paused. */
import { tableOf } from '../files/table-source.js';
import { type Extent, Model } from '../model.js';
import type { Point } from '../outline.js';
import { AMBER, counterRows, find, formatLength, notify, Panel, type View } from '../page.js';
import { Camera } from './camera.js';
import { CARD_SIDE, exampleCards, newCards } from './cards.js';
import { type Hand, listenForGestures } from './gestures.js';
import { Painter } from './painter.js';

const COUNTS = [10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000];
/** The correction nears the slop without reaching it. This close, in median sides, it has arrived. */
const NEAR_ENOUGH = 1e-3;

interface Drag {
  id: number;
  /** From the pointer to the body's position. */
  offset: Point;
  /** What the latest move swept. */
  box: Extent;
}

export class LayoutView implements View, Hand {
  model: Model;
  readonly camera = new Camera();
  readonly #panel: Panel;
  readonly #painter: Painter;
  /** The median body's shortest side, which stands in for a unit. */
  #side = CARD_SIDE;
  #selected: number | undefined;
  #drag: Drag | undefined;
  #paused = false;
  #resting = false;
  #stale = true;
  #fitted = false;

  constructor(readonly root: HTMLElement) {
    const canvas = find(root, 'canvas', HTMLCanvasElement);
    this.#panel = new Panel(root);
    this.#painter = new Painter(canvas, this.camera);
    this.model = this.#example();
    listenForGestures(canvas, this.camera, this);
    canvas.onkeydown = ({ key }) => {
      if (key === 'Escape') this.release(false);
      if (key === 'Delete' || key === 'Backspace') this.#remove();
    };
    this.#panel.onClick({
      settle: () => notify(this.model.settle(this.#slop)),
      pause: () => (this.#paused = !this.#paused),
      step: () => {
        this.#paused = true;
        this.#correct();
      },
      add: () => this.#add(1, this.camera.centre),
      paste: () => this.#add(50, this.camera.centre),
      fit: () => (this.#fitted = false),
      anchor: () => this.#toggleAnchor(),
      remove: () => this.#remove(),
    });
    this.#panel.input('count').oninput = () => this.open(this.#example(), false);
    for (const type of ['input', 'click', 'keydown'])
      root.addEventListener(type, () => this.#changed());
  }

  /** A file opens paused, so that it is first seen as it is. */
  open(model: Model, paused = true): void {
    this.model.world.dispose();
    this.model = model;
    this.#side = 100 * model.world.correct({ passes: 0 }).slop || 1;
    this.camera.ySign = model.source.yDown ? 1 : -1;
    this.#selected = this.#drag = undefined;
    this.#paused = paused;
    this.#fitted = false;
    this.#changed();
  }

  frame(): void {
    const { camera } = this;
    const { clientWidth: width, clientHeight: height } = this.#painter.canvas;
    if (camera.width !== width || camera.height !== height) this.#stale = true;
    Object.assign(camera, { width, height });
    if (!this.#fitted) camera.fit(this.model.extent());
    this.#fitted = true;

    const start = performance.now();
    if (!this.#paused && !this.#resting && !this.#drag) this.#correct();
    if (!this.#stale) return;
    this.#stale = false;
    this.#draw(start);
  }

  /** Where a body is on the page. */
  pixelOf(id: number): Point {
    const [x, y] = this.model.world.positions([id]);
    const { left, top } = this.#painter.canvas.getBoundingClientRect();
    return [left + this.camera.x(x), top + this.camera.y(y)];
  }

  grab(at: Point): boolean {
    const id = (this.#selected = this.#bodyAt(at));
    this.#stale = true;
    if (id === undefined) return false;
    const { world } = this.model;
    const position = world.positions([id]);
    world.beginDrag([id], { slop: this.#slop });
    this.#drag = { id, offset: at.map((value, k) => position[k] - value), box: this.#boundsOf(id) };
    return true;
  }

  drag(to: Point): void {
    if (!this.#drag) return;
    const { id, offset } = this.#drag;
    const { world } = this.model;
    const target = to.map((value, k) => value + offset[k]);
    const [{ min, max }, from] = [this.#boundsOf(id), world.positions([id])];
    this.#drag.box = {
      min: min.map((value, k) => value + Math.min(0, target[k] - from[k])),
      max: max.map((value, k) => value + Math.max(0, target[k] - from[k])),
    };
    world.drag(target);
    this.#changed();
  }

  release(keep: boolean): void {
    if (!this.#drag) return;
    this.#drag = undefined;
    if (keep) this.model.world.commitDrag();
    else this.model.world.cancelDrag();
    this.#changed();
  }

  doubleClick(at: Point): void {
    this.#selected = this.#bodyAt(at);
    if (this.#selected === undefined) this.#add(1, at);
    else this.#toggleAnchor();
    this.#changed();
  }

  cameraMoved(): void {
    this.#stale = true;
  }

  get #slop(): number {
    return (this.#panel.input('slop').valueAsNumber * this.#side) / 100;
  }

  #example(): Model {
    return new Model(
      tableOf('cards.csv', exampleCards(COUNTS[this.#panel.input('count').valueAsNumber])),
    );
  }

  #changed(): void {
    this.#stale = true;
    this.#resting = false;
  }

  #bodyAt(at: Point): number | undefined {
    const { ids } = this.model.world.overlapPoints(at, { sensors: true });
    return ids.findLast((id) =>
      Number.isFinite(this.#boundsOf(id).min[0] + this.#boundsOf(id).max[1]),
    );
  }

  #boundsOf(id: number): Extent {
    const { mins, maxs } = this.model.world.bounds([id]);
    return { min: Array.from(mins), max: Array.from(maxs) };
  }

  #correct(): void {
    /* Set first, so that a pass that fails is not tried again in every frame. */
    this.#resting = this.#stale = true;
    const softness = this.#panel.input('softness').valueAsNumber;
    const { movedCount, depth, slop } = this.model.world.correct({
      slop: this.#slop,
      softness,
      passes: 1,
    });
    this.#resting = movedCount === 0 || depth <= slop + NEAR_ENOUGH * this.#side;
  }

  #add(count: number, at: Point): void {
    this.#selected = this.model.add(newCards(this.model, count, at, this.#side))[0];
  }

  #toggleAnchor(): void {
    const id = this.#selected;
    if (id !== undefined) this.model.setAnchored(id, !this.model.entry(id).anchored);
  }

  #remove(): void {
    this.release(true);
    if (this.#selected !== undefined) this.model.remove(this.#selected);
    this.#selected = undefined;
  }

  #draw(start: number): void {
    const [{ model }, painter] = [this, this.#painter];
    const contacts = model.world.detect();
    const engineTime = performance.now() - start;
    const allowed = this.#slop + NEAR_ENOUGH * this.#side;
    const deep = new Set<number>();
    let overlaps = 0;
    contacts.distances.forEach((distance, i) => {
      if (-distance <= allowed) return;
      deep.add(contacts.pairs[2 * i]).add(contacts.pairs[2 * i + 1]);
      overlaps++;
    });

    const shows = (name: string): boolean => this.#panel.input(name).checked;
    painter.clear();
    for (const box of model.enclosures()) painter.dashedBox(box, '#8f9bb8');
    painter.bodies(model, deep, this.#selected);
    if (shows('nodes')) painter.nodes(model.world.nodes());
    if (shows('pairs')) painter.pairs(model, model.world.pairs());
    if (shows('contacts')) painter.contacts(contacts, allowed);
    if (shows('query') && this.#drag) painter.dashedBox(this.#drag.box, AMBER, 3);

    this.#showControls();
    this.#panel.showFigures({
      Bodies: model.world.count,
      ...counterRows(contacts.counters),
      'Deeper than the slop': overlaps,
      'Engine, this frame': `${engineTime.toFixed(1)} ms`,
    });
  }

  #showControls(): void {
    const [panel, id] = [this.#panel, this.#selected];
    panel.caption('slop', formatLength(this.#slop));
    panel.caption('softness', panel.input('softness').value);
    panel.caption('count', this.model.world.count.toLocaleString('en'));
    const anchored = id !== undefined && this.model.entry(id).anchored;
    for (const [name, text] of Object.entries({
      pause: this.#paused ? 'Run' : 'Pause',
      anchor: anchored ? 'Free' : 'Anchor',
    }))
      if (panel.button(name).textContent !== text) panel.button(name).textContent = text;
    panel.button('anchor').disabled = panel.button('remove').disabled = id === undefined;
  }
}
