// Tables that can be sorted and filtered.
import { styled } from '../text/spans.ts';
import type { Column } from '../widgets/table.ts';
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

/** A column, with how to sort by it. */
export interface Field<Row> extends Column<Row> {
  header: string;
  order: (row: Row) => number | string | undefined;
  isDescending?: boolean;
}

/** The rows whose texts have every word of the filter, in order. Unknown values go last either way. */
export function arrangeRows<Row>(
  rows: readonly Row[],
  fields: readonly Field<Row>[],
  { sort, isReversed, filter }: TableState,
  listTexts: (row: Row) => unknown[],
): Row[] {
  const { order, isDescending = false } = fields.find(({ header }) => header === sort) ?? {};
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

/** The order of processes is saved, and the fleet's two tables share one filter. */
export function changeTable(ui: UiState, name: TableName, change: Partial<TableState>): Change {
  const tables = { ...ui.tables, [name]: { ...ui.tables[name], ...change } };
  const { sort, isReversed, filter } = tables[name];
  if (name !== 'processes')
    return {
      tables: { ...tables, hosts: { ...tables.hosts, filter }, jobs: { ...tables.jobs, filter } },
    };
  if (change.isReversed === undefined) return { tables };
  return { tables, effect: { type: 'save', config: { sort, sortReversed: isReversed } } };
}

/** What a `TablePanel` needs of such a table. The column that is sorted by is marked, and never dropped. */
export function tableProps<Row extends { key: string }>(
  ui: UiState,
  name: TableName,
  fields: readonly Field<Row>[],
) {
  const { sort, isReversed } = ui.tables[name];
  return {
    columns: fields.map((field): Column<Row> => {
      const column = { ...field, sortKey: field.header };
      if (field.header !== sort) return column;
      const header = `${sort}${Boolean(field.isDescending) === isReversed ? '▲' : '▼'}`;
      return {
        ...column,
        header: styled('accent', header),
        width: Math.max(field.width, header.length),
        rank: 0,
      };
    }),
    onSelect: ({ key }: Row): Change => ({
      focus: name,
      ...changeTable(ui, name, { cursor: key }),
    }),
    onSort: (header: string) =>
      changeTable(ui, name, { sort: header, isReversed: header === sort && !isReversed }),
  };
}
