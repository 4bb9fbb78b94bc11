import { Text } from 'ink';
import { createContext, use } from 'react';
import { innerSize, type Area } from '../layout.ts';
import { fit, measureWidth, styled, type Rich } from '../text/spans.ts';
import { paint, type Theme } from '../text/theme.ts';

export const ThemeContext = createContext<Theme>({ hasColour: true, isAscii: false });

/** Rows of styled text, each of exactly this width. They share one Text, since Ink charges for each. */
export function Lines({ width, lines }: { width: number; lines: readonly Rich[] }) {
  const theme = use(ThemeContext);
  return <Text>{lines.map((line) => paint(fit(line, width), theme)).join('\n')}</Text>;
}

/** Where a panel is, and the key that brings it into focus. */
export interface PanelPlace {
  area: Area;
  number: number;
}

interface PanelProps {
  area: Area;
  title: Rich;
  /** Goes at the right end of the title's line, if there is room. */
  note?: Rich;
  /** As many as fit are shown. */
  lines: readonly Rich[];
}

const ruleStyle = ({ isFocused }: Area) => (isFocused ? 'clock' : 'dim');

function titleLine({ area, title, note }: PanelProps): Rich {
  const rule = (text: string) => styled(ruleStyle(area), text);
  const stroke = area.isFocused ? '━' : '─';
  const [left, right] = area.isBoxed ? ['╭', '╮'] : [stroke, stroke];
  const room = area.width - 4;
  const label = fit([' ', title, ' '], Math.min(room, measureWidth(title) + 2));
  const spare = room - measureWidth(label);
  const aside = measureWidth(note) > 0 && measureWidth(note) + 3 <= spare && [' ', note, ' '];
  return [
    rule(left + stroke),
    label,
    rule(stroke.repeat(Math.max(0, spare - measureWidth(aside)))),
    aside,
    rule(stroke + right),
  ];
}

function bodyLines({ area, lines }: PanelProps): Rich[] {
  const { width, height } = innerSize(area);
  const body = Array.from({ length: height }, (_, row) => lines[row]);
  if (!area.isBoxed) return body;
  const [left, right] = [styled(ruleStyle(area), '│'), styled(ruleStyle(area), ' │')];
  const bottom = styled(ruleStyle(area), `╰${'─'.repeat(area.width - 2)}╯`);
  return [...body.map((line) => [left, fit(line, width), right]), bottom];
}

/** A titled area: a box on a roomy terminal, and under a rule on a small one. */
export function Panel(props: PanelProps) {
  return <Lines width={props.area.width} lines={[titleLine(props), ...bodyLines(props)]} />;
}

/** A panel's number, which is its key, and its name. */
export function panelTitle({ area: { isFocused }, number }: PanelPlace, name: string): Rich {
  return [styled('accent', `${number} `), styled(isFocused ? 'accent' : 'strong', name)];
}
