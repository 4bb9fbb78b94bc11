import { QUANTITIES, type Quantity } from '../../model/quantities.ts';
import { chromeOf } from '../chrome.ts';
import { lastHelpRow } from '../panels/help/help.tsx';
import { lastCommandRow } from '../panels/processes/details.tsx';
import { askToSignal } from '../panels/processes/keys.ts';
import { keyOf, type Input } from '../terminal/input.ts';
import { cycled, movedIndex } from './binding.ts';
import { bindingsOn, isBound, LETTER_MOVES, MOVES } from './keys.ts';
import type { Scene } from './scene.ts';
import { SIGNALS, type Change, type Mode, type ModeOf, type View } from './view.ts';

const BACK = { mode: { kind: 'panels' } } as const;
const NOT_SENT = { ...BACK, message: 'Nothing was sent.' };

/** In characters. A whole file may be pasted by mistake. */
const LONGEST_PASTE = 200;

/** The everyday ones first. A corrected form comes with its raw one. */
const CHOICES = QUANTITIES.filter(({ name }) => !name.endsWith('_CORRECTED')).sort(
  (a, b) => Number(a.isMinor ?? false) - Number(b.isMinor ?? false),
);

/** The quantities that have the query in their label, name, group or meaning. */
export function quantitiesMatching(query: string): Quantity[] {
  const wanted = query.toLowerCase();
  return CHOICES.filter(
    ({ id, name, label, group, meaning }) =>
      String(id) === wanted ||
      `${label} ${name} ${group} ${meaning}`.toLowerCase().includes(wanted),
  );
}

/** Adds a quantity to the list that the picker is open on, or takes it out. */
export function toggled(
  list: ModeOf<'picker'>['list'],
  names: readonly string[],
  name: string,
): Change {
  const changed = names.includes(name) ? names.filter((other) => other !== name) : [...names, name];
  return { [list]: changed, metricRow: 0, effect: { type: 'save', config: { [list]: changed } } };
}

/** A text after a key is typed into it. Named keys are longer than one character. */
function typed(text: string, key: string): string {
  if (key === 'backspace') return Array.from(text).slice(0, -1).join('');
  if (key === 'ctrl-u') return '';
  return Array.from(key).length === 1 ? text + key : text;
}

function inPicker(key: string, mode: ModeOf<'picker'>, view: View): Change {
  if (key === 'escape' || key === 'enter') return BACK;
  const choices = quantitiesMatching(mode.query);
  const by = MOVES[key];
  if (by) return { mode: { ...mode, row: movedIndex(mode.row, by, choices.length) } };
  if (key !== ' ') return { mode: { ...mode, query: typed(mode.query, key), row: 0 } };

  const name = choices[mode.row]?.name;
  return name ? toggled(mode.list, view[mode.list], name) : {};
}

/** Only `y` sends anything, and only in answer to a question that has been on the screen. */
function inSignal(key: string, mode: ModeOf<'signal'>): Change {
  const { processes, signal, row, isSeen } = mode;
  const by = { left: -1, right: 1, tab: 1 }[key];
  if (by) return { mode: { ...mode, signal: cycled(SIGNALS, signal, by), isSeen: false } };
  const down = processes.length > 1 && MOVES[key];
  if (down) return { mode: { ...mode, row: movedIndex(row, down, processes.length) } };
  if (key.toLowerCase() !== 'y') return NOT_SENT;
  return isSeen ? { ...BACK, marked: [], effect: { type: 'signal', processes, signal } } : {};
}

function inProcess(key: string, mode: ModeOf<'process'>, scene: Scene): Change {
  if (key === 'x' || key === 'f9') return askToSignal(scene, [mode.process]);
  const by = LETTER_MOVES[key];
  if (!by) return BACK;
  const last = lastCommandRow(mode.process, chromeOf(scene).body);
  return { mode: { ...mode, row: movedIndex(Math.min(mode.row, last), by, last + 1) } };
}

function inHelp(key: string, mode: ModeOf<'help'>, scene: Scene): Change {
  const by = LETTER_MOVES[key];
  if (!by) return BACK;
  const last = lastHelpRow(chromeOf(scene).body, Boolean(scene.fleet));
  return { mode: { ...mode, row: movedIndex(Math.min(mode.row, last), by, last + 1) } };
}

/** What a key does. */
export function press(key: string, scene: Scene): Change {
  if (key === 'ctrl-c') return { effect: { type: 'quit' } };
  const { view } = scene;
  const { mode } = view;
  switch (mode.kind) {
    case 'panels':
      return (
        bindingsOn(Boolean(scene.fleet))
          .find(({ keys }) => keys.includes(key))
          ?.act(key, scene) ?? {}
      );
    case 'help':
      return inHelp(key, mode, scene);
    case 'filter':
      if (key === 'escape') return { ...BACK, [mode.text]: '' };
      return key === 'enter' ? BACK : { [mode.text]: typed(view[mode.text], key) };
    case 'process':
      return inProcess(key, mode, scene);
    case 'picker':
      return inPicker(key, mode, view);
    case 'signal':
      return inSignal(key, mode);
  }
}

/** What pasted text does: it goes where text is typed, as one line, and is never keys. */
export function paste(text: string, view: View): Change {
  const { mode } = view;
  if (!text) return {};
  const line = text.slice(0, LONGEST_PASTE).replace(/\s+/g, ' ').trimEnd();
  switch (mode.kind) {
    case 'filter':
      return { [mode.text]: view[mode.text] + line };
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
    (strokes.length <= MOST_STROKES && strokes.every(({ key }) => isBound(key))) ||
    (kind === 'panels' && SEARCH.test(text));
  return isTyped ? keys : [{ type: 'paste', text }];
}
