import { isatty } from 'node:tty';
import { readTerminalRole } from '../../os/proc.ts';

/** Whether another process group has the terminal. To read it or set its modes would stop us. */
export const isInBackground = () => readTerminalRole() === 'background';

/** Whether stdout is a terminal that can move its cursor, and is ours to take. */
export function canDraw(): boolean {
  return isatty(1) && process.env.TERM !== 'dumb' && !isInBackground();
}

/** Node's own guess reads variables such as CI, which say nothing of the terminal. */
export function findColours(env = process.env): { hasColour: boolean; depth: 4 | 8 | 24 } {
  const { NO_COLOR, COLORTERM = '', TERM = '' } = env;
  const isTrue =
    /^(truecolor|24bit)$/.test(COLORTERM) || /direct|kitty|ghostty|alacritty/.test(TERM);
  // By no-color.org, any value but an empty one turns colour off.
  return { hasColour: !NO_COLOR, depth: isTrue ? 24 : TERM.includes('256') ? 8 : 4 };
}

/** Containers often set no locale, on terminals that do show UTF-8, so only a set one counts. */
export function wantsAscii(env = process.env): boolean {
  const locale = [env.LC_ALL, env.LC_CTYPE, env.LANG].find(Boolean);
  return locale !== undefined && !/utf-?8/i.test(locale);
}
