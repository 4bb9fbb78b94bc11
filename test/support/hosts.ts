import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../../src/sources/remote/ssh.ts';
import { CLI, scratchFolder } from './gpmtop.ts';

export function writeScript(path: string, body: string): string {
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

/** A shell command that becomes the built program, on a fake driver. */
export function gpmtopOn({ env }: { env: Record<string, string> }): string {
  const settings = Object.entries(env).map((setting) => setting.join('='));
  return `exec env ${[...settings, process.execPath, CLI].map(shellWord).join(' ')} "$@"`;
}

/** An environment whose `ssh` is this script. */
export function withSsh(body: string): NodeJS.ProcessEnv {
  const folder = scratchFolder();
  writeScript(join(folder, 'ssh'), body);
  return { PATH: `${folder}:${process.env.PATH}` };
}

/** An `ssh` that connects to nothing. Each host's `gpmtop` is a script; without one it has none. */
export function fakeHosts(hosts: Record<string, string>): NodeJS.ProcessEnv {
  const cases = Object.entries(hosts).map(([name, body]) => {
    const folder = scratchFolder();
    writeScript(join(folder, 'gpmtop'), `PATH=/usr/bin:/bin\n${body}`);
    return `${name}) bin=${shellWord(folder)} ;;`;
  });
  return withSsh(`
    while [ "$1" != -- ]; do shift; done
    case $2 in ${cases.join(' ')} *) bin=/nowhere ;; esac
    # Like a real host, it does not get the signals that ssh does.
    exec 3<&0
    PATH=$bin /bin/sh -c "$3" <&3 &
    wait $!`);
}
