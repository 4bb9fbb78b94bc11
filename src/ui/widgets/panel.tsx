import { Text } from 'ink';
import { createContext, use } from 'react';
import type { Area } from '../layout.ts';
import { fit, measureWidth, styled, type Rich } from '../text/spans.ts';
import { paint, type Theme } from '../text/theme.ts';

export const ThemeContext = createContext<Theme>({ hasColour: true, isAscii: false });

/**
 * Rows of styled text, each of exactly this width. They share one Text, since Ink charges for each.
 * React keeps props for two renders, long enough to leave V8's nursery, so large panels paint at once.
 */
export const paintLines = (lines: readonly Rich[], width: number, theme: Theme) => (
  <Text>{lines.map((line) => paint(fit(line, width), theme)).join('\n')}</Text>
);

export const Lines = ({ width, lines }: { width: number; lines: readonly Rich[] }) =>
  paintLines(lines, width, use(ThemeContext));

/** The key that brings each panel into focus, on any machine. */
export const PANEL_KEYS = {
  hosts: '1',
  gpus: '1',
  charts: '2',
  jobs: '3',
  metrics: '4',
  events: '5',
};

interface PanelProps {
  area: Area;
  title: Rich;
  /** Goes at the right end of the title's line, if there is room. */
  note?: Rich;
  /** As many as fit are shown. */
  lines: readonly Rich[];
}

function titleLine({ area: { width, isFocused }, title, note }: PanelProps): Rich {
  const rule = (length: number) =>
    isFocused ? styled('blue', '━'.repeat(length)) : styled('rule', '─'.repeat(length));
  const label = fit([' ', title, ' '], Math.min(width - 2, measureWidth(title) + 2));
  const spare = width - 2 - measureWidth(label);
  const aside = measureWidth(note) > 0 && measureWidth(note) + 3 <= spare && [' ', note, ' '];
  return [rule(1), label, rule(Math.max(0, spare - measureWidth(aside))), aside, rule(1)];
}

/** An area under a rule that has its title. */
export function paintPanel(props: PanelProps, theme: Theme) {
  const { area, lines } = props;
  return paintLines([titleLine(props), ...lines.slice(0, area.height - 1)], area.width, theme);
}

export const Panel = (props: PanelProps) => paintPanel(props, use(ThemeContext));

/** A panel's number, which is its key, and its name. */
export const panelTitle = (panel: keyof typeof PANEL_KEYS, name: string): Rich => [
  styled('accent', `${PANEL_KEYS[panel]} `),
  styled('strong', name),
];
