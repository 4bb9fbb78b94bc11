// What a key or a paste does, in each mode.
import { buildChrome, placePanels } from '../chrome.ts';
import { lastPageRow } from '../panels/help/help.ts';
import { inPicker } from '../panels/metrics/keys.ts';
import { lastCommandRow } from '../panels/processes/details.tsx';
import { askToSignal, inSignal, NOT_SENT, sampleStacks } from '../panels/jobs/keys.ts';
import { toKey, type Input } from '../terminal/input.ts';
import { focusOn, LETTER_MOVES, movedIndex, typed } from './binding.ts';
import { BINDINGS } from './keys.ts';
import { changeTable } from './table.ts';
import { TO_PANELS, type Change, type Mode, type ModeOf } from './ui-state.ts';
import type { ViewModel } from './view-model.ts';

/** In characters. A whole file may be pasted by mistake. */
const LONGEST_PASTE = 200;

/** Any key but a move closes a page of text. */
function scroll(
  key: string,
  mode: ModeOf<'help' | 'explain' | 'process'>,
  lastRow: number,
): Change {
  const by = LETTER_MOVES[key];
  return by
    ? { mode: { ...mode, row: movedIndex(Math.min(mode.row, lastRow), by, lastRow + 1) } }
    : TO_PANELS;
}

export function press(key: string, model: ViewModel): Change {
  if (key === 'ctrl-c') return { effect: { type: 'quit' } };
  const { ui, filtered: table } = model;
  const { mode } = ui;
  const { body } = buildChrome(model);
  switch (mode.kind) {
    case 'panels': {
      const binding = BINDINGS.find(({ keys }) => keys.includes(key));
      return binding?.act(key, { ...model, body, layout: placePanels(model, body) }) ?? {};
    }
    case 'help':
    case 'explain':
      if (key === 'p' && mode.kind === 'explain') return sampleStacks(model);
      return scroll(key, mode, lastPageRow(mode, body, model));
    case 'filter':
      if (key === 'escape') return { ...TO_PANELS, ...changeTable(ui, table, { filter: '' }) };
      return key === 'enter'
        ? { ...TO_PANELS, ...(ui.focus === 'jobs' && focusOn(model, 'jobs')) }
        : changeTable(ui, table, { filter: typed(ui.tables[table].filter, key) });
    case 'process':
      if (key === 'x' || key === 'f9') return askToSignal(model, [mode.process]);
      return scroll(key, mode, lastCommandRow(mode.process, body));
    case 'picker':
      return inPicker(key, mode, ui);
    case 'signal':
      return inSignal(key, mode);
  }
}

/** What pasted text does: it goes where text is typed, as one line, and is never keys. */
export function paste(text: string, { ui, filtered: table }: ViewModel): Change {
  const { mode } = ui;
  if (!text) return {};
  const line = text.slice(0, LONGEST_PASTE).replace(/\s+/g, ' ').trimEnd();
  switch (mode.kind) {
    case 'filter':
      return changeTable(ui, table, { filter: ui.tables[table].filter + line });
    case 'picker':
      return { mode: { ...mode, query: mode.query + line, row: 0, hasToggled: false } };
    case 'signal':
      return NOT_SENT;
    default:
      return { message: 'Pasted text is ignored here. To filter by it, press / first.' };
  }
}

/** A slow link gathers about this many keys. A held key counts once. */
const MAX_STROKES = 4;

/** A whole search, typed ahead. */
const SEARCH = /^\/[^\s/]+\r?$/;

/** Tells typing from a paste that the terminal did not mark. In doubt it is a paste, which is harmless. */
export function inputsOfBurst(text: string, { kind }: Mode): Input[] {
  if (kind === 'filter' || kind === 'picker') {
    const [, word, last] = /^(\S*)([ \t\r])$/.exec(text) ?? [];
    return last ? [{ type: 'paste', text: word ?? '' }, toKey(last)] : [{ type: 'paste', text }];
  }
  const keys = Array.from(text, toKey);
  const strokes = keys.filter(({ key }, n) => key !== keys[n - 1]?.key);
  const isTyped =
    (strokes.length <= MAX_STROKES &&
      strokes.every(({ key }) => BINDINGS.some((binding) => binding.keys.includes(key)))) ||
    (kind === 'panels' && SEARCH.test(text));
  return isTyped ? keys : [{ type: 'paste', text }];
}
