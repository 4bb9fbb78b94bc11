import { FLAGS, type FlagName, type Flags } from './flags.ts';

/** Runs a command. It may return an exit status other than 0. */
export type Run = (flags: Flags, operands: string[]) => Promise<number | undefined> | Promise<void>;

export interface Command {
  /** Empty for the live view. */
  name: string;
  /** One in brackets may be left out, and one with `...` repeated. */
  operand?: string;
  /** All that the operand can be, where it is no file. */
  choices?: readonly string[];
  /** Whether its operands are another program's command line, which needs no `--` before it. */
  wraps?: boolean;
  /** A sentence with no full stop. */
  summary: string;
  details?: string;
  flags: FlagName[];
  /** What a flag means here, where the table of flags is too general. */
  flagHelp?: Partial<Record<FlagName, string>>;
  /** Those of `--format`, the default first. */
  formats?: Record<string, string>;
  examples: [line: string, purpose: string][];
  /** Each command loads only its own code, so the plain ones start without Ink and React. */
  load: () => Promise<Run>;
}

/** The flags that need no command, and are not the live view's. */
export const SHORTCUTS: FlagName[] = ['processes', 'list', 'details', 'or-demo', 'help', 'version'];

export const describeFlag = ({ flagHelp }: Command, name: FlagName) =>
  flagHelp?.[name] ?? FLAGS[name].help;
