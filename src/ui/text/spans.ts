import type { Style } from './theme.ts';
import { isNarrow, sanitizeForScreen, textWidth, textWithin } from './width.ts';

/** A safe text in one style, measured once. Only `styled` makes one of somebody else's text. */
export interface Span {
  text: string;
  style: Style | undefined;
  width: number;
}

/** Text with styles. False is nothing, which lets a condition stand in a list. */
export type Rich = string | Span | false | undefined | readonly Rich[];

export type Align = 'left' | 'right';

export function styled(style: Style | undefined, text: string): Span {
  if (isNarrow(text)) return { text, style, width: text.length };
  const safe = sanitizeForScreen(text);
  return { text: safe, style, width: textWidth(safe) };
}

export const dim = (text: string): Span => styled('dim', text);

export const blank = (width: number): Span => ({
  text: ' '.repeat(width),
  style: undefined,
  width,
});

/** Adds a text's spans to a list, and returns the columns that they take. */
function collect(rich: Rich, spans: Span[]): number {
  if (!rich) return 0;
  if (typeof rich === 'string' || 'text' in rich) {
    const span = typeof rich === 'string' ? styled(undefined, rich) : rich;
    spans.push(span);
    return span.width;
  }
  let width = 0;
  // This runs for every cell, and an iterator or a callback would be most of its garbage.
  for (let n = 0; n < rich.length; n++) width += collect(rich[n], spans);
  return width;
}

export const measureWidth = (rich: Rich): number => collect(rich, []);

export function restyled(style: Style, rich: Rich): Span[] {
  const spans: Span[] = [];
  collect(rich, spans);
  return spans.map(({ text, width }) => ({ text, style, width }));
}

function cut(spans: Span[], width: number): Span[] {
  let left = width - 1;
  const kept = spans.filter((span) => (left -= span.width) >= 0);
  const { text = '', style } = spans[kept.length] ?? {};
  const last = styled(style, `${textWithin(text, width - 1 - measureWidth(kept))}…`);
  // A wide character may leave one column over.
  return [...kept, last, blank(width - measureWidth(kept) - last.width)];
}

/** Exactly `width` columns: padded, or cut with an ellipsis. */
export function fit(rich: Rich, width: number, align: Align = 'left'): Span[] {
  const spans: Span[] = [];
  if (width <= 0) return spans;
  const spare = width - collect(rich, spans);
  if (spare < 0) return cut(spans, width);
  if (spare > 0) spans[align === 'left' ? 'push' : 'unshift'](blank(spare));
  return spans;
}

/** One text at each end of a line. The left one is cut first. */
export function spread(left: Rich, right: Rich, width: number): Rich {
  return [fit(left, width - measureWidth(right)), right];
}

/** As many whole items as fit, in order. */
export function whileFitting(items: readonly Rich[], width: number): Rich[] {
  let left = width;
  return items.filter((item) => (left -= measureWidth(item)) >= 0);
}

/** Texts as a paragraph, broken between words. A longer word is broken where it must be. */
export function wrapRich(rich: Rich, width: number): Span[][] {
  const spans: Span[] = [];
  collect(rich, spans);
  const lines: Span[][] = [[]];
  let left = width;
  for (const { text, style } of spans) {
    for (let word of text.match(/ *[^ ]+| +/g) ?? []) {
      while (textWidth(word) > left && width > 1) {
        const head = textWidth(word) > width ? textWithin(word, left) : '';
        lines.at(-1)?.push(styled(style, head));
        lines.push([]);
        [word, left] = [word.slice(head.length).trimStart(), width];
      }
      const span = styled(style, word);
      lines.at(-1)?.push(span);
      left -= span.width;
    }
  }
  return lines;
}
