/* What the views share of the page. Text from files only ever goes in as text nodes. */
import type { Counters } from 'abut';

import type { Model } from './model.js';

export interface View {
  readonly root: HTMLElement;
  /** What Save saves. */
  readonly model?: Model;
  /** Called on each animation frame while the view is showing. */
  frame(): void;
}

export const PALETTE = ['#5eead4', '#67e8f9', '#7dd3fc', '#a5b4fc', '#c4b5fd', '#f0abfc'];
export const ANCHORED = '#52608a';
export const AMBER = '#fcd34d';
export const ROSE = '#fb7185';

export function find<T extends Element>(root: ParentNode, selector: string, Type: new () => T): T {
  const found = root.querySelector(selector);
  if (!(found instanceof Type)) throw new Error(`the page has no ${selector}`);
  return found;
}

export function element(
  tag: string,
  className: string,
  ...children: (Node | string)[]
): HTMLElement {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

let noticeTimer = 0;

/** An error stays until it is clicked or replaced. */
export function notify(text: string, kind: 'news' | 'error' = 'news'): void {
  const notice = find(document, '#notice', HTMLElement);
  Object.assign(notice, { textContent: text, className: kind, hidden: false });
  const hide = (): boolean => (notice.hidden = true);
  notice.onclick = hide;
  clearTimeout(noticeTimer);
  if (kind === 'news') noticeTimer = window.setTimeout(hide, 3000 + 40 * text.length);
}

export function formatLength(length: number): string {
  return String(Number(length.toPrecision(3))).replace('-', '−');
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? one : many}`;
}

export const METHOD_NAMES = {
  closed_form: 'closed form',
  separating_axes: 'SAT',
  gjk: 'GJK',
  epa: 'EPA',
  parts: 'by parts',
};

export function methodTag(method: keyof typeof METHOD_NAMES): HTMLElement {
  return element('span', `method ${method}`, METHOD_NAMES[method]);
}

export function counterRows(counters: Counters): Record<string, number> {
  return {
    Candidates: counters.candidates,
    Filtered: counters.filtered,
    'Broad overlaps': counters.broadOverlaps,
    'Narrow calls': counters.narrowCalls,
    Contacts: counters.contacts,
    Points: counters.points,
    'GJK calls': counters.gjkCalls,
    'EPA calls': counters.epaCalls,
  };
}

/** A view's controls, by their names in index.html. */
export class Panel {
  constructor(readonly root: HTMLElement) {}

  input(name: string): HTMLInputElement {
    return find(this.root, `input[name=${name}]`, HTMLInputElement);
  }

  button(name: string): HTMLButtonElement {
    return find(this.root, `button[name=${name}]`, HTMLButtonElement);
  }

  onClick(actions: Record<string, () => void>): void {
    for (const [name, action] of Object.entries(actions)) this.button(name).onclick = action;
  }

  /** Writes a slider's value beside it. */
  caption(name: string, text: string): void {
    const output = this.input(name).previousElementSibling;
    if (output) output.textContent = text;
  }

  showFigures(figures: Record<string, number | string>): void {
    const cells = Object.entries(figures).flatMap(([name, value]) => [
      element('dt', '', name),
      element('dd', '', value.toLocaleString('en')),
    ]);
    find(this.root, 'dl', HTMLElement).replaceChildren(...cells);
  }

  showRows(rows: HTMLElement[]): void {
    find(this.root, '.rows', HTMLElement).replaceChildren(...rows);
  }
}
