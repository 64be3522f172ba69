/* Tables as docs/files.md describes them. Papa Parse splits cells; the form is worked out here. */
import type { Shape } from 'abut';
import Papa from 'papaparse';

import type { Entry } from '../model.js';

const SEPARATORS = [',', ';', '\t', '|'];
const MAX_TITLE_LINES = 100;
const LENGTHS = ['x', 'y', 'z', 'left', 'top', 'width', 'height', 'depth', 'radius'];
const NUMBERS = [...LENGTHS, 'angle', 'mass'];
const COLUMNS = [...NUMBERS, 'id', 'anchored'];

/** A row's cells, and where its text lies, with its line ending. */
export interface Row {
  cells: string[];
  line: number;
  start: number;
  end: number;
}

export interface Table {
  text: string;
  separator: string;
  mark: string;
  header: Row;
  /** The rows that hold bodies. */
  rows: Row[];
  columns: Map<string, number>;
  degrees: boolean;
  /** Whether the coordinates are those of the least corner. */
  corner: boolean;
  /** The names of the coordinates' columns. */
  axes: string[];
}

function heading(cell: string): { name: string; unit?: string } {
  const match = /^(.*?)\s*[([]\s*(.*?)\s*[)\]]$/.exec(cell.toLowerCase());
  return { name: (match?.[1] ?? cell.toLowerCase()).replace(/\s/g, ''), unit: match?.[2] };
}

function splitRows(
  text: string,
  start: number,
  line: number,
  delimiter: string,
  preview = 0,
): Row[] {
  const rows: Row[] = [];
  const rest = text.slice(start);
  let from = 0;
  const step = ({ data, meta, errors }: Papa.ParseStepResult<string[]>): void => {
    if (errors.length && !preview)
      throw new Error(`line ${line}: ${errors[0].message.toLowerCase()}`);
    const cells = data.map((cell) => cell.replace(/^\s+"(.*)"\s*$/s, '$1').trim());
    rows.push({ cells, line, start: start + from, end: start + meta.cursor });
    line += rest.slice(from, meta.cursor).split('\n').length - 1;
    from = meta.cursor;
  };
  Papa.parse<string[]>(rest, { delimiter, newline: '\n', fastMode: false, preview, step });
  return rows;
}

function findHeader(text: string): { start: number; line: number; separator: string } {
  for (
    let start = Number(text.startsWith('\ufeff')), line = 1;
    line <= MAX_TITLE_LINES + 1;
    line++
  ) {
    for (const separator of SEPARATORS) {
      const cells = splitRows(text.slice(0, start + 65536), start, line, separator, 1).at(0)?.cells;
      const names = cells?.map((cell) => heading(cell).name) ?? [];
      const has = (...wanted: string[]): boolean => wanted.every((name) => names.includes(name));
      if (has('x', 'y') || has('left', 'top')) return { start, line, separator };
    }
    start = text.indexOf('\n', start) + 1;
    if (start === 0) break;
  }
  throw new Error('no line is a header with the columns x and y, or left and top');
}

function readHeader({ cells, line }: Row): Pick<Table, 'columns' | 'degrees' | 'corner' | 'axes'> {
  const refuse = (cause: string): Error => new Error(`line ${line}: ${cause}`);
  const columns = new Map<string, number>();
  const units = new Set<string>();
  let degrees = false;
  for (const [index, { name, unit }] of cells.map(heading).entries()) {
    if (!COLUMNS.includes(name)) continue;
    if (columns.has(name)) throw refuse(`two columns are named ${name}`);
    columns.set(name, index);
    if (unit && LENGTHS.includes(name)) units.add(unit);
    if (unit && name === 'angle') {
      degrees = /^(deg|°)/.test(unit);
      if (!degrees && !unit.startsWith('rad'))
        throw refuse(`an angle is in rad or deg, not ${unit}`);
    }
  }
  if (units.size > 1) throw refuse(`lengths are in different units: ${[...units].join(' and ')}`);
  const corner = columns.has('left') && columns.has('top');
  if (corner && columns.has('x') && columns.has('y'))
    throw refuse('both x, y and left, top give the position');
  const axes = [...(corner ? ['left', 'top'] : ['x', 'y']), ...(columns.has('z') ? ['z'] : [])];
  if (!columns.has('radius') && !sidesOf(axes).every((name) => columns.has(name)))
    throw refuse(`the header needs ${sidesOf(axes).join(', ')}, or radius`);
  return { columns, degrees, corner, axes };
}

export function sidesOf(axes: string[]): string[] {
  return ['width', 'height', 'depth'].slice(0, axes.length);
}

function refusal(table: Pick<Table, 'columns'>, row: Row, name: string, cause: string): Error {
  return new Error(
    `line ${row.line}, column ${(table.columns.get(name) ?? 0) + 1} (${name}): ${cause}`,
  );
}

function cellOf(table: Pick<Table, 'columns'>, row: Row, name: string): string {
  return row.cells[table.columns.get(name) ?? -1] ?? '';
}

/** 1,234 might be a thousand and more, so it follows the numbers that can only be read one way. */
function decimalMark(table: Pick<Table, 'columns' | 'rows' | 'separator'>): string {
  const usual = table.separator === ';' ? ',' : '.';
  let doubt: Error | undefined;
  for (const row of table.rows)
    for (const name of NUMBERS) {
      const cell = cellOf(table, row, name);
      const mark = /[.,]/.exec(cell)?.[0];
      if (mark && !/^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(cell)) return mark;
      if (mark && mark !== usual)
        doubt ??= refusal(
          table,
          row,
          name,
          `in "${cell}", "${mark}" may mark decimals or thousands`,
        );
    }
  if (doubt) throw doubt;
  return usual;
}

export function splitTable(text: string): Table {
  /* Every line ending becomes \n, and keeps its length, so that offsets hold in the original. */
  const plain = text.replaceAll('\r\n', ' \n').replaceAll('\r', '\n');
  const { start, line, separator } = findHeader(plain);
  const [header, ...rest] = splitRows(plain, start, line, separator);
  const rows = rest.filter(({ cells }) => cells.some(Boolean));
  const long = rows.find(({ cells }) => cells.slice(header.cells.length).some(Boolean));
  if (long)
    throw new Error(
      `line ${long.line}: ${long.cells.length} cells, under a header of ${header.cells.length}`,
    );
  const form = { text, separator, header, rows, ...readHeader(header) };
  return { ...form, mark: decimalMark(form) };
}

function numberOf(table: Table, row: Row, name: string, fallback?: number): number {
  const cell = cellOf(table, row, name);
  if (cell === '' && fallback !== undefined) return fallback;
  const refuse = (cause: string): Error => refusal(table, row, name, cause);
  if (cell === '') throw refuse('a number is needed');
  if (cell.includes(table.mark === ',' ? '.' : ','))
    throw refuse(`"${cell}" does not fit this table's decimal mark, "${table.mark}"`);
  const value = /^[+-]?[\d.,]+(e[+-]?\d+)?$/i.test(cell) ? Number(cell.replace(',', '.')) : NaN;
  if (!Number.isFinite(value)) throw refuse(`"${cell}" is not a finite number`);
  if (name === 'mass' && value <= 0) throw refuse(`${cell} is not above 0`);
  if (value < 0 && ['width', 'height', 'depth', 'radius'].includes(name))
    throw refuse(`${cell} is negative`);
  return value;
}

function anchoredOf(table: Table, row: Row): boolean {
  const word = cellOf(table, row, 'anchored').toLowerCase();
  if (['true', 'yes', 'false', 'no'].includes(word)) return word === 'true' || word === 'yes';
  const value = Number(word.replace(',', '.'));
  if (Number.isFinite(value)) return value !== 0;
  throw refusal(table, row, 'anchored', `"${word}" is not a number, true, false, yes or no`);
}

function shapeOf(table: Table, row: Row): Shape {
  const sides = sidesOf(table.axes);
  const sided = sides.some((name) => cellOf(table, row, name));
  if (!table.columns.has('radius') || (sided && !cellOf(table, row, 'radius')))
    return { type: 'box', size: sides.map((name) => numberOf(table, row, name)) };
  if (sided) throw refusal(table, row, 'radius', 'the row has both a radius and sides');
  return { type: 'sphere', radius: numberOf(table, row, 'radius') };
}

/** From the table's coordinates to the centre, on one axis. */
export function insetOf(table: Table, shape: Shape, axis: number): number {
  if (!table.corner) return 0;
  return shape.type === 'box' ? shape.size[axis] / 2 : 'radius' in shape ? shape.radius : 0;
}

export function entryOf(table: Table, row: Row): Entry {
  const shape = shapeOf(table, row);
  const angle = numberOf(table, row, 'angle', 0) * (table.degrees ? Math.PI / 180 : 1);
  return {
    name: cellOf(table, row, 'id') || undefined,
    shape,
    position: table.axes.map((name, k) => numberOf(table, row, name) + insetOf(table, shape, k)),
    ...(table.axes.length === 2
      ? { angle }
      : { rotation: [0, 0, Math.sin(angle / 2), Math.cos(angle / 2)] }),
    anchored: anchoredOf(table, row),
    mass: numberOf(table, row, 'mass', 1),
  };
}
