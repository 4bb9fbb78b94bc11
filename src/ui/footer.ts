import { bindingsOn } from './state/keys.ts';
import type { Scene } from './state/scene.ts';
import { SIGNALS, type ModeOf } from './state/view.ts';
import { dim, styled, whileFitting, widthOf, type Rich } from './text/spans.ts';
import { displayable } from './text/width.ts';

const MOST_MESSAGE_LINES = 4;

/** What each key does, as `keys: meaning`. */
const HINTS = {
  process: ['↑ ↓: scroll', 'x: signal', 'Esc: close'],
  help: ['↑ ↓: scroll', 'Esc: close'],
  picker: ['type: to filter', '↑ ↓: move', 'Space: toggle', 'Enter: done'],
  filter: ['Enter: keep', 'Esc: clear'],
  signal: ['y: send', 'n: cancel', 'Left/Right: choose'],
};

function hintLine(scene: Scene, width: number): Rich {
  const { kind } = scene.view.mode;
  const hints =
    kind === 'panels'
      ? bindingsOn(scene)
          .toSorted((a, b) => (a.hint?.rank ?? 0) - (b.hint?.rank ?? 0))
          .map(({ label, hint }) => [hint?.keys ?? label, hint?.text(scene)] as const)
      : HINTS[kind].map((hint) => hint.split(': '));
  return whileFitting(
    hints.map(([keys = '', text]) => text && [' ', styled('accent', keys), dim(` ${text} `)]),
    width,
  );
}

function asking({ processes, signal }: ModeOf<'signal'>): Rich {
  const whom = processes.length > 1 ? `these ${processes.length} processes` : processes[0]?.pid;
  return styled('alarm', ` Send ${signal} to ${whom ?? ''}? `);
}

function question(mode: ModeOf<'signal'>, hints: Rich): Rich[] {
  const { processes, signal } = mode;
  const [process] = processes.length > 1 ? [] : processes;
  const choices = SIGNALS.map((each) =>
    each === signal ? styled('strong', `[${each}]`) : dim(` ${each} `),
  );
  return [
    [asking(mode), ` ${process?.user ?? ''}  ${process?.command ?? ''}`],
    [hints, choices],
  ];
}

/** A message is broken between words, so that a remedy at its end is not lost. */
function messageLines(message: string, width: number): Rich[] {
  const room = Math.max(1, width - 2);
  const lines =
    displayable(message).match(new RegExp(`\\S.{0,${room - 1}}(?=\\s|$)|\\S{1,${room}}`, 'gu')) ??
    [];
  return lines.slice(0, MOST_MESSAGE_LINES).map((line) => styled('warning', ` ${line}`));
}

function promptLines(scene: Scene, width: number): Rich[] {
  const { mode, tables } = scene.view;
  if (mode.kind === 'signal') return question(mode, hintLine(scene, width));
  const prompt = mode.kind === 'filter' && [
    styled('accent', ' Filter: '),
    tables[scene.table].filter,
    styled('selected', ' '),
    '  ',
  ];
  return [[prompt, hintLine(scene, width - widthOf(prompt))]];
}

/** Whether the first so many of the footer's lines hold a question, whole. */
export function showsQuestion({ view, size: { width } }: Scene, lines: number): boolean {
  return (
    view.mode.kind === 'signal' &&
    lines > messageLines(view.message ?? '', width).length &&
    widthOf(asking(view.mode)) <= width
  );
}

/** The lines under the panels: any message, then the keys or a question. */
export function footerLines(scene: Scene, width: number): Rich[] {
  return [...messageLines(scene.view.message ?? '', width), ...promptLines(scene, width)];
}
