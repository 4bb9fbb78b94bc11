import { spawn } from 'node:child_process';
import { errorCode, errorText } from '../../base/errors.ts';

/** A usual sshd starts to refuse at 10 connections that have not logged in yet. */
const AT_ONCE = 6;
/** By now a jump host has let us in, and it is the host behind it that is slow or dead. */
const LONGEST_TURN_MS = 1000;

/** Lets connections start a few at a time. */
export class ConnectLimiter {
  readonly #waiting: { failures: number; admit: () => void }[] = [];
  #inside = 0;

  /** Resolves with the way to end the turn early. Hosts that have failed less go first. */
  async enter(failures: number): Promise<() => void> {
    await new Promise<void>((admit) => {
      const place = this.#waiting.findLastIndex((other) => other.failures <= failures) + 1;
      this.#waiting.splice(place, 0, { failures, admit });
      this.#admit();
    });
    let hasLeft = false;
    const leave = () => {
      if (hasLeft) return;
      hasLeft = true;
      clearTimeout(timer);
      this.#inside--;
      this.#admit();
    };
    const timer = setTimeout(leave, LONGEST_TURN_MS);
    return leave;
  }

  #admit(): void {
    const next = this.#inside < AT_ONCE ? this.#waiting.shift() : undefined;
    if (!next) return;
    this.#inside++;
    next.admit();
  }
}

/** All else is left to the user's own config. */
const OPTIONS = [
  // Nobody could answer a prompt behind the screen.
  'BatchMode=yes',
  // These are meant for a login, and would fail or linger here.
  'RemoteCommand=none',
  'ClearAllForwardings=yes',
  'ForwardX11=no',
  'PermitLocalCommand=no',
  // Root on any of the hosts could use the user's keys.
  'ForwardAgent=no',
  // We use a shared connection but never own one, or our end would close the user's sessions.
  'ControlMaster=no',
].flatMap((option) => ['-o', option]);

/** How ssh tells that the server hung up before its greeting, as one does past its MaxStartups. */
const TURNED_AWAY = /(kex|ssh)_exchange_identification|Connection (closed|reset) by \S+ port/;
/** A jump host that cannot reach the host hangs up in the same words, after these. */
const UNREACHED =
  /open failed|forwarding failed|Could not resolve|Permission denied|connect to host/;

const KEPT_STDERR = 2000;
/** A shell's status for a program that it cannot find. */
const NOT_FOUND = 127;

/** ssh gives its command to the remote user's shell. Only a leading `~/` is left for that to read. */
export function shellWord(word: string): string {
  const [, home = '', rest = ''] = /^(~\/)?(.*)$/s.exec(word) ?? [];
  return `${home}'${rest.replaceAll("'", `'\\''`)}'`;
}

function findCause(stderr: string, status: number | string | null): string {
  const lines = stderr.split(/[\r\n]+/).filter((line) => line.trim());
  const last = lines.at(-1)?.replace(/^ssh: (connect to host \S+ )?/, 'ssh: ');
  if (status === NOT_FOUND) return `gpmtop cannot be run there; try --remote-path (${last ?? ''})`;
  return (
    last ??
    `the connection ended (${typeof status === 'number' ? 'exit status ' : ''}${String(status)})`
  );
}

/** Runs a command on a host, through the system's ssh. */
export function startSsh(host: string, command: readonly string[]) {
  const args = ['-T', ...OPTIONS, '--', host, command.map(shellWord).join(' ')];
  // In a session of its own, neither it nor a jump host's ssh can reach our terminal.
  const child = spawn('ssh', args, { detached: true });
  child.stdin.on('error', () => undefined);
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-KEPT_STDERR);
  });

  return {
    stdin: child.stdin,
    stdout: child.stdout,
    /** Resolves with the cause in words. */
    ended: new Promise<string>((resolve) => {
      child.on('error', (error) => {
        const isMissing = errorCode(error) === 'ENOENT';
        resolve(isMissing ? 'ssh is not installed here' : `cannot run ssh: ${errorText(error)}`);
      });
      child.on('close', (code, signal) => {
        resolve(findCause(stderr, code ?? signal));
      });
    }),
    /** A banner, and what login scripts print, say nothing of why the connection ends later. */
    forgetLogin(): void {
      // They may still be waiting in their pipe.
      setImmediate(() => (stderr = ''));
    },
    wasTurnedAway: () => TURNED_AWAY.test(stderr) && !UNREACHED.test(stderr),
    kill(): void {
      child.kill();
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    },
  };
}

export type Ssh = ReturnType<typeof startSsh>;
