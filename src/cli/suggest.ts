import { distance } from 'fastest-levenshtein';
import { UsageError } from '../base/errors.ts';

const simplify = (word: string) => word.toLowerCase().replace(/[-_]/g, '');
const sortLetters = (word: string) => word.split('').sort().join('');

/** The choice that a word is a slip for, or else a part of. */
export function findClosest(word: string, choices: readonly string[]): string | undefined {
  const typed = simplify(word);
  const ranked = choices
    .map((choice) => ({ choice, simple: simplify(choice) }))
    .map((each) => ({ ...each, edits: distance(typed, each.simple) }))
    .sort((a, b) => a.edits - b.edits);
  const found =
    // Two swapped letters count as two edits, which is too many for a short word.
    ranked.find(({ simple }) => sortLetters(simple) === sortLetters(typed)) ??
    ranked.find(({ simple }) => typed.length >= 3 && simple.startsWith(typed)) ??
    ranked.find(({ edits }) => edits <= Math.min(3, typed.length / 3)) ??
    ranked.find(({ simple }) => typed.length >= 4 && simple.includes(typed));
  return found?.choice;
}

export const didYouMean = (guess: string | undefined) => (guess ? ` (did you mean ${guess}?)` : '');

/** `listed` stands for the choices where they are too many to name. */
export function unknownChoice(
  what: string,
  word: string,
  choices: readonly string[],
  listed = choices.join(', '),
): UsageError {
  const hint = didYouMean(findClosest(word, choices));
  return new UsageError(`unknown ${what} "${word}"${hint}; choose from ${listed}`);
}
