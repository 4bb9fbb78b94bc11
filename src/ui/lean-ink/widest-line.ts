import { textWidth } from '../text/width.ts';

// eslint-disable-next-line no-control-regex
const STYLE_CODES = /\x1b\[\d+m/g;

/** All the lines of a text are as wide as its first. */
export default function widestLine(text: string): number {
  const [first = ''] = text.split('\n', 1);
  return textWidth(first.replace(STYLE_CODES, ''));
}
