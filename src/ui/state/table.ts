// Tables that can be sorted and filtered.
import { styled } from '../text/spans.ts';
import type { Column, Field } from '../widgets/table.ts';
import type { Change, TableName, TableState, UiState } from './ui-state.ts';

/** Rows, and the index of the chosen one, which is -1 where there is none. */
export interface List<Row> {
  rows: Row[];
  cursor: number;
}

export function toList<Row extends { key: string }>(
  rows: Row[],
  key: string | undefined,
  fallback = 0,
): List<Row> {
  const found = rows.findIndex((row) => row.key === key);
  return { rows, cursor: found >= 0 ? found : Math.min(fallback, rows.length - 1) };
}

/** The rows whose texts have every word of the filter, in order. Unknown values go last either way. */
export function arrangeRows<Row>(
  rows: readonly Row[],
  fields: readonly Field<Row>[],
  { sort, isReversed, filter }: TableState,
  listTexts: (row: Row) => unknown[],
): Row[] {
  const { order, isDescending = false } = fields.find(({ id }) => id === sort) ?? {};
  const words = filter.toLowerCase().split(' ');
  const matches = (text: string) => words.every((word) => text.includes(word));
  return rows
    .filter((row) => !filter || matches(listTexts(row).join(' ').toLowerCase()))
    .map((row) => ({ row, value: order?.(row) }))
    .sort((a, b) => {
      if (a.value === b.value) return 0;
      if (a.value === undefined || b.value === undefined) return a.value === undefined ? 1 : -1;
      return a.value < b.value === (isDescending === isReversed) ? -1 : 1;
    })
    .map(({ row }) => row);
}

/** The order of jobs is saved. */
export function changeTable(ui: UiState, name: TableName, change: Partial<TableState>): Change {
  const tables = { ...ui.tables, [name]: { ...ui.tables[name], ...change } };
  const { sort, isReversed } = tables[name];
  if (name !== 'jobs' || change.isReversed === undefined) return { tables };
  return { tables, effect: { type: 'save', config: { sort, sortReversed: isReversed } } };
}

/** What a `TablePanel` needs of such a table. The column that is sorted by is marked, and never dropped. */
export function tableProps<Row>(ui: UiState, name: TableName, fields: readonly Field<Row>[]) {
  const { sort, isReversed } = ui.tables[name];
  return {
    columns: fields.map((field): Column<Row> => {
      const column = { ...field, sortKey: field.id };
      if (field.id !== sort) return column;
      const header = `${field.header}${Boolean(field.isDescending) === isReversed ? '▲' : '▼'}`;
      return {
        ...column,
        header: styled('strong', header),
        width: Math.max(field.width, header.length),
        rank: 0,
      };
    }),
    onSort: (id: string) =>
      changeTable(ui, name, { sort: id, isReversed: id === sort && !isReversed }),
  };
}
