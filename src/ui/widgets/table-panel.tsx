import { use } from 'react';
import { clamp } from '../../base/numbers.ts';
import type { Area } from '../layout.ts';
import { useMouse } from '../state/hooks.ts';
import type { Change } from '../state/ui-state.ts';
import { dim, measureWidth, type Rich } from '../text/spans.ts';
import { paintPanel, ThemeContext } from './panel.tsx';
import { isContinuedAt, partAt, scrollNote, tableLines, type Table } from './table.ts';

interface Props<Row> extends Omit<Table<Row>, 'width' | 'height'> {
  area: Area;
  title: Rich;
  note?: Rich;
  /** Lines before and after the table, which has the rest of the room. */
  above?: Rich[];
  below?: Rich[];
  /** A line in place of rows, where there are none. */
  empty?: Rich;
  /** What the mouse does on a row, and on a header. */
  onSelect: (row: Row, index: number) => Change;
  /** What the wheel does, where that is not the same. */
  onScroll?: (row: Row) => Change;
  onSort?: (sortKey: string) => Change;
}

/** A panel that holds a table, and says which of its rows are in view. */
export function TablePanel<Row>(props: Props<Row>) {
  const {
    area,
    title,
    note,
    above = [],
    below = [],
    empty,
    onSelect,
    onScroll = onSelect,
    onSort,
    ...rest
  } = props;
  const [width, height] = [area.width, area.height - 1];
  const after = below.slice(0, Math.max(0, height - above.length - 2));
  const table = { width, height: height - above.length - after.length, ...rest };
  const select = (index: number, act = onSelect) => {
    const row = rest.rows[index];
    return row === undefined ? undefined : act(row, index);
  };
  useMouse(area, {
    click(x, y) {
      const part = partAt(table, x, y - above.length);
      if (typeof part === 'number') return select(part);
      return part?.sortKey === undefined ? undefined : onSort?.(part.sortKey);
    },
    wheel(by) {
      let index = rest.cursor + by;
      while (isContinuedAt(table, index)) index += Math.sign(by);
      return select(clamp(index, 0, rest.rows.length - 1), onScroll);
    },
  });

  const scrolled = scrollNote(table);
  const lines = [...above, ...(rest.rows.length > 0 ? tableLines(table) : [empty]), ...after];
  const notes = [note, scrolled && measureWidth(note) > 0 && dim(' · '), scrolled];
  return paintPanel({ area, title, note: notes, lines }, use(ThemeContext));
}
