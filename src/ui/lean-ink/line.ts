import { textWidth } from '../text/width.ts';

/* eslint-disable no-control-regex -- styles are control codes */
const STYLES = /\x1b\[[\d;]*m/g;
const STYLE_OR_CHARACTER = /(\x1b\[[\d;]*m)|./gu;

export const lineWidth = (line: string): number => textWidth(line.replace(STYLES, ''));

/** Some columns of a styled line. It keeps every style code, and half a wide character is a space. */
export function queryColumns(line: string, from: number, to: number): string {
  let end = 0;
  return line.replace(STYLE_OR_CHARACTER, (token, style?: string) => {
    if (style) return token;
    const start = end;
    end += textWidth(token);
    if (start >= from && end <= to) return token;
    return Math.min(end, to) > Math.max(start, from) ? ' ' : '';
  });
}
