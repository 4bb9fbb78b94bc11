// Tables that can be sorted and searched.
import { styled } from '../text/spans.ts';
import type { Column } from '../widgets/table.ts';
import type { Order } from './view.ts';

/** Rows, and the index of the chosen one, which is -1 where there is none. */
export interface List<Row> {
  rows: Row[];
  cursor: number;
}

export function listOf<Row extends { key: string }>(
  rows: Row[],
  key: string | undefined,
  fallback = 0,
) {
  const found = rows.findIndex((row) => row.key === key);
  return { rows, cursor: found >= 0 ? found : Math.min(fallback, rows.length - 1) };
}

/** A column, with how to sort by it. */
export interface Field<Row> extends Column<Row> {
  header: string;
  order: (row: Row) => number | string | undefined;
  isDescending?: boolean;
}

/** Unknown values go last either way round. Ties go by `placeOf`, or else stay as they are. */
export function sortedBy<Row>(
  rows: readonly Row[],
  fields: readonly Field<Row>[],
  { sort, isReversed }: Order,
  placeOf: (row: Row) => number = () => 0,
): Row[] {
  const { order, isDescending = false } = fields.find(({ header }) => header === sort) ?? {};
  return rows
    .map((row) => ({ row, value: order?.(row) }))
    .sort((a, b) => {
      if (a.value === b.value) return placeOf(a.row) - placeOf(b.row);
      if (a.value === undefined || b.value === undefined) return a.value === undefined ? 1 : -1;
      return a.value < b.value === (isDescending === isReversed) ? -1 : 1;
    })
    .map(({ row }) => row);
}

/** The column that is sorted by is marked, and never dropped. */
export function sortableColumns<Row>(
  fields: readonly Field<Row>[],
  { sort, isReversed }: Order,
): Column<Row>[] {
  return fields.map((field) => {
    const column = { ...field, sortKey: field.header };
    if (field.header !== sort) return column;
    const header = `${sort}${Boolean(field.isDescending) === isReversed ? '▲' : '▼'}`;
    const width = Math.max(field.width, header.length);
    return { ...column, header: styled('accent', header), width, rank: 0 };
  });
}

/** The order after a click on a header. */
export const orderBy = (header: string, { sort, isReversed }: Order): Order => ({
  sort: header,
  isReversed: header === sort && !isReversed,
});

/** Whether every word of a filter is somewhere in these texts, in any case. */
export function hasWords(texts: (string | number | null | undefined)[], filter: string): boolean {
  const text = texts.join(' ').toLowerCase();
  return filter
    .toLowerCase()
    .split(' ')
    .every((word) => text.includes(word));
}
