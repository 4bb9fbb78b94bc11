import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import packageJson from '../../../package.json' with { type: 'json' };
import { COMMANDS } from '../../../src/cli/command-table.ts';
import { CLI } from '../../support/gpmtop.ts';
import { onMachine } from './machine.ts';

describe.concurrent('the command line', () => {
  it.each([
    ['--bogus', /--bogus.*choose from.*--interval/],
    ['lgo', /"lgo".*choose from.*log/],
    ['reprot', /did you mean report\?/],
    ['a.jsonl.gz', /`gpmtop replay a.jsonl.gz`/],
    ['log --format jsnol', /did you mean jsonl\?/],
    ['completion bsah', /did you mean bash\?/],
    ['free --timeout 5', /--timeout needs --wait/],
    ['report 1 2 3 4 5 6 7 8 9', /at most 8/],
    ['report a b c --precision tf32,bf16', /one for each recording/],
    ['run --summary - true', /--summary needs a file/],
    ['run --summary a.csv true', /cannot write a .csv file here/],
    ['run --summary a.json -o ./a.json true', /a file each/],
    ['list --append', /--append.*choose from.*--gpu/],
    ['metrics --metrics sm_util,nope', /"nope".*choose from.*SM_UTIL/],
    ['log --gpu 7', /"7".*choose from 0, 1/],
    ['log --format xml', /"xml".*csv, jsonl, .*smitool/],
    ['snapshot --format csv', /"csv".*json, cudamemstat/],
    ['log --interval 50', /"50".*from 200/],
    ['log --duration soon', /"soon".*seconds/],
    ['log --interval', /--interval needs a value/],
    ['log -o', /--output needs a value/],
    ['log --append', /--append needs --output/],
    ['log --force', /--force needs --output/],
    ['log --format jsonl --metrics power', /--metrics has no effect with the jsonl format/],
    ['replay a --format csv --user me', /--user has no effect with the csv format/],
    ['replay a --format csv --speed 2', /--speed has no effect in a conversion/],
    ['metrics --list --gpu 0', /--gpu has no effect with --list/],
    ['--demo --interval 500', /--interval or --demo/],
    ['replay', /gpmtop replay FILE/],
    ['report', /gpmtop report FILE.*--job/],
    ['report a --since 1h', /--since has no effect on a file/],
    ['jobs --sort held', /--sort has no effect without --since/],
    ['jobs --since 1d --verdict slow', /"slow".*choose from.*starved/],
    ['jobs --since 1h --until 2h', /--since .* is not before --until/],
    ['serve --keep 7d', /--keep has no effect without --record/],
  ])('answers `%s` with one line and status 2', async (line, message) => {
    const { status, stdout, stderr } = await onMachine(line);
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    expect(stderr).toMatch(/^gpmtop: .*\n$/);
    expect(stderr).toMatch(message);
  });

  it.each(['--help', '-h'])('lists the commands for %s', async (flag) => {
    const { status, stdout } = await onMachine(flag);
    expect(status).toBe(0);
    expect(stdout).toMatch(/gpmtop log[^]*gpmtop doctor[^]*-p, --processes/);
  });

  it.each(COMMANDS.filter(({ formats }) => formats))(
    'has all the formats of $name in its help',
    async ({ name, operand, formats }) => {
      const more = operand ? 'a' : name === 'jobs' ? '--since 1h' : '';
      const { stderr } = await onMachine(`${name} ${more} --format none`);
      expect(stderr.split('choose from ')[1]).toBe(`${Object.keys(formats).join(', ')}\n`);
    },
  );

  it('gives its version', async () => {
    expect((await onMachine('--version')).stdout).toBe(`${packageJson.version}\n`);
  });

  it('runs as dist/cli.js, which links and scripts may name', () => {
    expect(execFileSync(CLI, ['--version'], { encoding: 'utf8' })).toBe(`${packageJson.version}\n`);
  });
});
