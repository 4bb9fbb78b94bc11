// Presses Tab in the real shells, which .ci/prepare-shells installs.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../src/cli/command-table.ts';
import { CLI, LAUNCHER, scratchFolder } from '../support/gpmtop.ts';
import { runInTerminal } from '../support/terminal.ts';

const BASH = ['bash', '--norc'];
const ZSH = ['zsh', '-f'];
// prettier-ignore
const SHELLS: [string, string[], string][] = [
  ['bash', BASH, 'eval "$(gpmtop completion bash)"'],
  ['bash with bash-completion', BASH, '. /usr/share/bash-completion/bash_completion; eval "$(gpmtop completion bash)"'],
  ['zsh', ZSH, 'autoload compinit; compinit -u; eval "$(gpmtop completion zsh)"'],
  ['zsh from its fpath', ZSH, 'gpmtop completion zsh >_gpmtop; fpath+=$PWD; autoload compinit; compinit -u'],
  ['fish', ['fish', '--no-config'], 'set fish_autosuggestion_enabled 0; gpmtop completion fish | source'],
];

const COMPLETIONS = [
  ['repo', 'report'],
  ['--no-m', '--no-mouse'],
  ['help doc', 'help doctor'],
  ['log --dur', 'log --duration'],
  ['log --format w', 'log --format wide'],
  ['log --format=w', 'log --format=wide'],
  ['--gpu 0 report --format h', '--gpu 0 report --format html'],
  ['report --precision tf32,bf', 'report --precision tf32,bf16'],
  ['metrics --metrics power_l', 'metrics --metrics power_limit'],
  ['replay --from 03:00 nig', 'replay --from 03:00 night.jsonl.gz'],
  ['log -o nig', 'log -o night.jsonl.gz'],
  ['completion z', 'completion zsh'],
  ['run --summ', 'run --summary'],
  ['run whoam', 'run whoami'],
  ['run --gpu 0 -- whoam', 'run --gpu 0 -- whoami'],
  ['run -- cat nig', 'run -- cat night.jsonl.gz'],
];

test.each(SHELLS)('%s completes commands, flags, values and files', async (_, shell, setUp) => {
  const home = scratchFolder();
  writeFileSync(join(home, 'night.jsonl.gz'), '');
  const env = { HOME: home, PATH: `${dirname(LAUNCHER)}:${process.env.PATH}` };
  const term = await runInTerminal(['sh', '-c', 'cd && exec "$@"', 'sh', ...shell], {
    env,
    columns: 200,
  });
  try {
    term.press(`${setUp}; clear; echo all''set`, 'Enter');
    await term.waitFor('allset');
    for (const [typed, whole] of COMPLETIONS) {
      term.press(`gpmtop ${typed}`, 'Tab');
      await term.waitFor(`gpmtop ${whole}`);
      // Ctrl-U clears the line.
      term.press('\x15');
      await term.waitForNo(`gpmtop ${whole}`);
    }
  } finally {
    await term.hangUp();
  }
});

test('man shows the page with no warning, and with examples that can be pasted', () => {
  const { status, stdout, stderr } = spawnSync(
    'man',
    ['--warnings', '-l', join(dirname(CLI), 'gpmtop.1')],
    {
      encoding: 'utf8',
      env: { ...process.env, MANWIDTH: '100', LC_ALL: 'C.UTF-8' },
    },
  );
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  for (const [line] of COMMANDS.flatMap(({ examples }) => examples)) expect(stdout).toContain(line);
});
