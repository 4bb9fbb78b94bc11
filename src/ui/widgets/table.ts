import { clamp, sumBy } from '../../base/numbers.ts';
import { blank, dim, fit, restyled, styled, type Align, type Rich } from '../text/spans.ts';

/** One column of a table. */
export interface Column<Row> {
  header: Rich | ((width: number) => Rich);
  width: number;
  /** It takes spare room up to this width. */
  upTo?: number;
  align?: Align;
  /** In a narrow table, the column with the highest rank goes first. One with none stays. */
  rank?: number;
  /** What a click on its header sorts by. */
  sortKey?: string;
  cell: (row: Row, width: number) => Rich;
}

/** A column, with how to sort by it. */
export interface Field<Row> extends Column<Row> {
  /** What the config file calls it. */
  id: string;
  header: string;
  order: (row: Row) => number | string | undefined;
  isDescending?: boolean;
}

/** From this width on, space between the columns is worth more than the least of them. */
const ROOMY_FROM = 110;

const wantedBy = ({ width, upTo = 0 }: { width: number; upTo?: number }) => upTo - width;

/** The columns that fit, at their final widths, and the gap to put between them. */
export function arrange<Row>(all: readonly Column<Row>[], width: number) {
  const columns = all.map((column) => ({ ...column }));
  const spare = (gap: number) => width - sumBy(columns, (column) => column.width + gap) + gap;
  while (spare(width < ROOMY_FROM ? 1 : 2) < 0) {
    const highest = Math.max(...columns.map(({ rank = 0 }) => rank));
    if (highest === 0) break;
    columns.splice(
      columns.findIndex(({ rank }) => rank === highest),
      1,
    );
  }
  const gap = spare(2) >= (width < ROOMY_FROM ? 2 * columns.length : 0) ? 2 : 1;

  // All grow by as much, so that bars which are compared stay equal.
  for (;;) {
    const growing = columns.filter((column) => wantedBy(column) > 0);
    const share = Math.min(Math.floor(spare(gap) / growing.length), ...growing.map(wantedBy));
    if (growing.length === 0 || share <= 0) return { columns, gap };
    for (const column of growing) column.width += share;
  }
}

export interface Table<Row> {
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  width: number;
  /** With the header. */
  height: number;
  hasHeader?: boolean;
  /** A long list flows into this many tables, side by side. */
  lanes?: number;
  /** The row to keep in view. */
  cursor: number;
  /** How that row stands out. */
  mark?: 'pointer' | 'bar' | undefined;
  /** A row that is one text, in place of the columns after the first few. */
  override?: (row: Row) => { after: number; text: Rich } | undefined;
  /** A row that only holds more of the text above it. */
  isContinued?: (row: Row) => boolean;
  /** A row whose figures are old. */
  isFaded?: (row: Row) => boolean;
}

const LANE_GAP = blank(2);

/** With room for one line, figures matter more than their header. */
const countHeaderLines = <Row>({ height, hasHeader = true }: Table<Row>) =>
  Number(hasHeader && height > 1);

/** Whether the row at an index only goes on with the one above it. */
export function isContinuedAt<Row>({ rows, isContinued }: Table<Row>, index: number): boolean {
  const row = rows[index];
  return row !== undefined && Boolean(isContinued?.(row));
}

function visibleRange<Row>(view: Table<Row>) {
  const { rows, height, lanes = 1, cursor } = view;
  const perLane = Math.max(
    1,
    Math.min(height - countHeaderLines(view), Math.ceil(rows.length / lanes)),
  );
  const room = perLane * lanes;
  let more = 0;
  while (more < room && isContinuedAt(view, cursor + more + 1)) more++;
  const first =
    lanes > 1
      ? Math.floor(Math.max(0, cursor) / room) * room
      : clamp(cursor - Math.floor((room - more) / 2), 0, Math.max(0, rows.length - room));
  return { first, end: Math.min(rows.length, first + room), perLane };
}

/** Which rows are in view, where not all are. */
export function scrollNote<Row>(table: Table<Row>): Rich {
  const { rows, isContinued } = table;
  const { first, end } = visibleRange(table);
  const count = (upTo: number) =>
    upTo - (isContinued ? rows.slice(0, upTo).filter(isContinued).length : 0);
  return (
    end - first < rows.length && dim(`${count(first + 1)}–${count(end)} of ${count(rows.length)}`)
  );
}

export function measureTable<Row>({
  width,
  lanes = 1,
  columns,
}: Pick<Table<Row>, 'width' | 'lanes' | 'columns'>) {
  const laneWidth = Math.floor((width + 2) / lanes) - 2;
  return { laneWidth, ...arrange(columns, laneWidth - 2) };
}

/** The index of the row at a place in a table, or the column whose header is there. */
export function partAt<Row>(
  table: Table<Row>,
  x: number,
  y: number,
): number | Column<Row> | undefined {
  const { first, end, perLane } = visibleRange(table);
  const { laneWidth, columns, gap } = measureTable(table);
  let left = x % (laneWidth + 2);
  const row = y - countHeaderLines(table);
  if (y === 0 && row < 0) return columns.find(({ width }) => (left -= width + gap) < 1);
  const index = first + Math.floor(x / (laneWidth + 2)) * perLane + row;
  return row >= 0 && row < perLane && index < end ? index : undefined;
}

/** A header and as many rows as fit. Only those in view are ever formatted. */
export function tableLines<Row>(table: Table<Row>): Rich[] {
  const { rows, height, lanes = 1, cursor, mark, override, isFaded } = table;
  const { first, end, perLane } = visibleRange(table);
  const { laneWidth, columns, gap } = measureTable(table);
  const gutter = blank(gap);
  const join = (cells: Rich[]) => cells.map((cell, n) => [n > 0 && gutter, cell]);

  const header = columns.map(({ header: text, width: room, align }) => {
    const label = typeof text === 'function' ? text(room) : text;
    return fit(typeof label === 'string' ? dim(label) : label, room, align);
  });
  const rowLine = (index: number): Rich => {
    const row = rows[index];
    if (row === undefined || index >= end) return false;
    const whole = override?.(row);
    const cells = columns
      .slice(0, whole?.after)
      .map((column) => fit(column.cell(row, column.width), column.width, column.align));
    const line = join(whole ? [...cells, whole.text] : cells);
    const body = isFaded?.(row) ? restyled('dim', line) : line;
    if (index !== cursor || !mark) return [' ', body];
    return mark === 'bar'
      ? restyled('selected', fit(['>', body], laneWidth))
      : [styled('accent', '▸'), body];
  };

  const usedLanes = Math.max(1, Math.ceil((end - first) / perLane));
  const across = (lane: (n: number) => Rich): Rich =>
    lanes === 1
      ? lane(0)
      : Array.from({ length: usedLanes }, (_, n) => [n > 0 && LANE_GAP, fit(lane(n), laneWidth)]);
  const body = Array.from({ length: Math.min(perLane, end - first) }, (_, row) =>
    across((lane) => rowLine(first + lane * perLane + row)),
  );
  const lines = countHeaderLines(table) ? [across(() => [' ', join(header)]), ...body] : body;
  return lines.slice(0, Math.max(0, height));
}
