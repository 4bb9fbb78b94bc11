// What a key or a paste does, in each mode.
import { chromeOf, layoutOf } from '../chrome.ts';
import { lastHelpRow } from '../panels/help/help.tsx';
import { inPicker } from '../panels/metrics/keys.ts';
import { lastCommandRow } from '../panels/processes/details.tsx';
import { askToSignal, inSignal, NOT_SENT } from '../panels/processes/keys.ts';
import { keyOf, type Input } from '../terminal/input.ts';
import { LETTER_MOVES, movedIndex, typed } from './binding.ts';
import { BINDINGS, bindingsOn } from './keys.ts';
import type { Scene } from './scene.ts';
import { changeTable } from './table.ts';
import { TO_PANELS, type Change, type Mode, type ModeOf } from './view.ts';

/** In characters. A whole file may be pasted by mistake. */
const LONGEST_PASTE = 200;

/** Any key but a move closes a page of text. */
function scroll(key: string, mode: ModeOf<'help' | 'process'>, lastRow: number): Change {
  const by = LETTER_MOVES[key];
  return by
    ? { mode: { ...mode, row: movedIndex(Math.min(mode.row, lastRow), by, lastRow + 1) } }
    : TO_PANELS;
}

export function press(key: string, scene: Scene): Change {
  if (key === 'ctrl-c') return { effect: { type: 'quit' } };
  const { view, table } = scene;
  const { mode } = view;
  const { body } = chromeOf(scene);
  switch (mode.kind) {
    case 'panels': {
      const binding = bindingsOn(scene).find(({ keys }) => keys.includes(key));
      return binding?.act(key, { ...scene, body, layout: layoutOf(scene, body) }) ?? {};
    }
    case 'help':
      return scroll(key, mode, lastHelpRow(body, scene));
    case 'filter':
      if (key === 'escape') return { ...TO_PANELS, ...changeTable(view, table, { filter: '' }) };
      return key === 'enter'
        ? TO_PANELS
        : changeTable(view, table, { filter: typed(view.tables[table].filter, key) });
    case 'process':
      if (key === 'x' || key === 'f9') return askToSignal(scene, [mode.process]);
      return scroll(key, mode, lastCommandRow(mode.process, body));
    case 'picker':
      return inPicker(key, mode, view);
    case 'signal':
      return inSignal(key, mode);
  }
}

/** What pasted text does: it goes where text is typed, as one line, and is never keys. */
export function paste(text: string, { view, table }: Scene): Change {
  const { mode } = view;
  if (!text) return {};
  const line = text.slice(0, LONGEST_PASTE).replace(/\s+/g, ' ').trimEnd();
  switch (mode.kind) {
    case 'filter':
      return changeTable(view, table, { filter: view.tables[table].filter + line });
    case 'picker':
      return { mode: { ...mode, query: mode.query + line, row: 0 } };
    case 'signal':
      return NOT_SENT;
    default:
      return { message: 'Pasted text is ignored here. To filter by it, press / first.' };
  }
}

/** A slow link gathers about this many keys. A held key counts once. */
const MOST_STROKES = 4;

/** A whole search, typed ahead. */
const SEARCH = /^\/[^\s/]+\r?$/;

/** Tells typing from a paste that the terminal did not mark. In doubt it is a paste, which is harmless. */
export function inputsOfBurst(text: string, { kind }: Mode): Input[] {
  if (kind === 'filter' || kind === 'picker') {
    const [, word, last] = /^(\S*)([ \r])$/.exec(text) ?? [];
    return last ? [{ type: 'paste', text: word ?? '' }, keyOf(last)] : [{ type: 'paste', text }];
  }
  const keys = Array.from(text, keyOf);
  const strokes = keys.filter(({ key }, n) => key !== keys[n - 1]?.key);
  const isTyped =
    (strokes.length <= MOST_STROKES &&
      strokes.every(({ key }) => BINDINGS.some((binding) => binding.keys.includes(key)))) ||
    (kind === 'panels' && SEARCH.test(text));
  return isTyped ? keys : [{ type: 'paste', text }];
}
