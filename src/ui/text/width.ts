import stringWidth from 'string-width';
import { sanitize } from '../../base/text.ts';

/** ASCII, and the signs, lines and blocks that the screen draws with: one column each. */
const NARROW = /^[ -~°±·×–•…←-↓−√≤≥─-■▲▸▼▾◆○●]*$/;

/** Terminals disagree on how wide these are, so no column after one could be kept straight. */
const INVISIBLE = /[\p{Cf}\p{Variation_Selector}\p{Emoji_Modifier}\p{M}]/gu;
const UNSIZED = /[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Cn}\p{Co}\u1100-\u11ff]/gu;

export const isNarrow = (text: string): boolean => NARROW.test(text);

export function textWidth(text: string): number {
  return isNarrow(text) ? text.length : stringWidth(text);
}

/** Any text as one safe line, whose width every terminal agrees on. */
export function sanitizeForScreen(text: string): string {
  return sanitize(text).normalize().replace(INVISIBLE, '').replace(UNSIZED, '?');
}

/** As much of the start of a displayable text as fits. */
export function textWithin(text: string, width: number): string {
  if (isNarrow(text)) return text.slice(0, width);
  let [kept, left] = ['', width];
  for (const character of text) {
    left -= textWidth(character);
    if (left < 0) break;
    kept += character;
  }
  return kept;
}
