import { BINDINGS } from './state/keys.ts';
import { SIGNALS, type ModeOf } from './state/ui-state.ts';
import type { ViewModel } from './state/view-model.ts';
import { dim, measureWidth, styled, whileFitting, wrapRich, type Rich } from './text/spans.ts';

const MAX_MESSAGE_LINES = 4;

/** What each key does, as `keys: meaning`. */
const HINTS = {
  process: ['↑ ↓: scroll', 'x: signal', 'Esc: close'],
  help: ['↑ ↓: scroll', 'Esc: close'],
  explain: ['↑ ↓: scroll', 'p: find the line of Python', 'Esc: close'],
  picker: ['type: to filter', '↑ ↓: move', 'Enter: take', 'Tab: toggle', 'Esc: close'],
  filter: ['Enter: keep', 'Esc: clear'],
  signal: ['y: send', 'n: cancel', '← →: choose'],
};

function hintLine(model: ViewModel, width: number): Rich {
  const { kind } = model.ui.mode;
  const hints =
    kind === 'panels'
      ? BINDINGS.toSorted((a, b) => (a.hint?.rank ?? 0) - (b.hint?.rank ?? 0)).map(
          ({ label, hint }) => [hint?.keys ?? label, hint?.text(model)] as const,
        )
      : HINTS[kind].map((hint) => hint.split(': '));
  return whileFitting(
    hints.map(([keys = '', text]) => text && [' ', styled('accent', keys), dim(` ${text} `)]),
    width,
  );
}

function asking({ processes, signal }: ModeOf<'signal'>): Rich {
  const whom = processes.length > 1 ? `these ${processes.length} processes` : processes[0]?.pid;
  return styled('badge-red', ` Send ${signal} to ${whom ?? ''}? `);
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
  const lines = message ? wrapRich(styled('strong', message), width - 2) : [];
  return lines.slice(0, MAX_MESSAGE_LINES).map((line) => [' ', line]);
}

function promptLines(model: ViewModel, width: number): Rich[] {
  const { mode, tables } = model.ui;
  if (mode.kind === 'signal') return question(mode, hintLine(model, width));
  const prompt = mode.kind === 'filter' && [
    styled('accent', ' Filter: '),
    tables[model.filtered].filter,
    styled('selected', ' '),
    '  ',
  ];
  return [[prompt, hintLine(model, width - measureWidth(prompt))]];
}

/** Whether the first so many of the footer's lines hold a question, whole. */
export function showsQuestion({ ui, size: { width } }: ViewModel, lines: number): boolean {
  return (
    ui.mode.kind === 'signal' &&
    lines > messageLines(ui.message ?? '', width).length &&
    measureWidth(asking(ui.mode)) <= width
  );
}

/** The lines under the panels: any message, then the keys or a question. */
export function footerLines(model: ViewModel, width: number): Rich[] {
  return [...messageLines(model.ui.message ?? '', width), ...promptLines(model, width)];
}
