import { stripVTControlCharacters } from 'node:util';
import { textWidth } from '../text/width.ts';

/** All the lines of a text are as wide as its first. */
export default function widestLine(text: string): number {
  const [first = ''] = text.split('\n', 1);
  return textWidth(stripVTControlCharacters(first));
}
