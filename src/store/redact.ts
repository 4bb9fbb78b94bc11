// Every user of a machine may read its store, so it holds no argument of a command, and no stack.
import { mapProcesses, type Frame, type Process } from '../model/frame.ts';
import { programName } from '../model/job.ts';
import { maskSecrets } from '../model/secrets.ts';

/** An interpreter, the options that may come before its script, and the script or module. */
const SCRIPTS = [
  /^\S*(?<![^/])(?:python|pypy)[\d.]*t?(?: +-(?:[WX] *\S+|[bBdEiIOPqRsSuvx]+))* +(-m *\S+|[^\s-]\S*)/,
  /^\S*(?<![^/])(?:julia|Rscript|node|ruby|perl)(?: +--[\w-]+=\S+)* +([^\s-]\S*)/,
];

const cache = new Map<string, string>();
const MAX_CACHED = 1024;

/** `python train.py`. After an option that is not known, a word may be its value, so none is kept. */
export function withoutArguments(command: string): string {
  const cached = cache.get(command);
  if (cached !== undefined) return cached;
  const script = SCRIPTS.map((pattern) => pattern.exec(command)?.[1]).find(Boolean);
  const program = programName(command.replace(/\s.*/s, ''));
  const short = maskSecrets(script ? `${program} ${script}` : program);
  if (cache.size >= MAX_CACHED) cache.clear();
  cache.set(command, short);
  return short;
}

const redact = <T extends { command: string | null }>(named: T): T => ({
  ...named,
  command: named.command && withoutArguments(named.command),
});

/** `findRunId` names the job of a process that only its arguments tie to the other ranks. */
export function redactFrame(
  frame: Frame,
  findRunId: (process: Process) => string | undefined,
): Frame {
  const redacted = mapProcesses(frame, (processes) =>
    processes.map((process) => ({
      ...redact(process),
      runId: findRunId(process),
      stacks: undefined,
    })),
  );
  return { ...redacted, run: undefined, ancestors: frame.ancestors?.map(redact) };
}
