import type stringWidth from 'string-width';

/** The library is slow to load, and only text outside ASCII needs it. */
export default function lazyStringWidth(text: string): number {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- the bundler defers only a require
  return (require('string-width') as { default: typeof stringWidth }).default(text);
}
