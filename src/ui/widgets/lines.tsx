import { Text } from 'ink';
import { createContext, use } from 'react';
import { fit, type Rich } from '../text/spans.ts';
import { paint, type Theme } from '../text/theme.ts';

export const ThemeContext = createContext<Theme>({ hasColour: true, isAscii: false });

/** Rows of styled text, each of exactly this width. They share one Text, since Ink charges for each. */
export function Lines({ width, lines }: { width: number; lines: readonly Rich[] }) {
  const theme = use(ThemeContext);
  return <Text>{lines.map((line) => paint(fit(line, width), theme)).join('\n')}</Text>;
}
