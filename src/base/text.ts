/** Control codes, line separators, lone surrogates, and the marks that reorder text. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Makes somebody else's text safe to show on one line of a terminal. */
export function sanitize(text: string): string {
  return text.replace(UNPRINTABLE, (character) => (/[\t\n\r]/.test(character) ? ' ' : '?'));
}

/** JSON that is safe on a terminal too: `JSON.stringify` leaves the 8-bit control codes bare. */
export function sanitizeJson(
  value: unknown,
  indent?: number,
  replacer?: (key: string, value: unknown) => unknown,
): string {
  return JSON.stringify(value, replacer, indent).replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** NVML's 13020 as 13.2. */
export function cudaVersionText(version: number): string {
  return `${Math.floor(version / 1000)}.${Math.floor((version % 1000) / 10)}`;
}

export const truncate = (text: string, maxLength: number) =>
  text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;

export const toSentence = (text = '') => text && `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** Breaks prose at spaces, and indents it under its first line's prefix. A longer word stays whole. */
export function wrap(text: string, prefix: string, width = 100): string[] {
  const line = new RegExp(`\\S(.{0,${width - prefix.length - 1}}(?= |$)|\\S*)`, 'g');
  const lines = sanitize(text).match(line) ?? [];
  return lines.map((words, n) => (n === 0 ? prefix : ' '.repeat(prefix.length)) + words);
}

let collator: Intl.Collator | undefined;

/** Orders `gpu2` before `gpu10`. */
export const compareNaturally = (a: string, b: string) =>
  (collator ??= new Intl.Collator('en', { numeric: true })).compare(a, b);
