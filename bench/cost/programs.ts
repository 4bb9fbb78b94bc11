import { once } from 'node:events';
import { copyFileSync, rmSync } from 'node:fs';
import { get } from 'node:http';
import { join, resolve } from 'node:path';
import { scratchFolder } from '../../test/support/gpmtop.ts';
import { runInTerminal, type TestTerminal } from '../../test/support/terminal.ts';
import type { Driver } from './machines.ts';

export const launcherIn = (checkout: string) => resolve(checkout, 'bin/gpmtop');
export const LAUNCHER = launcherIn(join(import.meta.dirname, '../..'));
export const SIZE = { columns: 160, rows: 50 };
const SCRAPE_EVERY_MS = 15_000;

export interface Program {
  title: string;
  command: string[];
  /** Does what its users do, until it ends. */
  use?: (terminal: TestTerminal) => Promise<void>;
}

async function scrape(terminal: TestTerminal): Promise<void> {
  const address = /http:\S+/;
  const [url = ''] = address.exec(String(await terminal.waitFor(address))) ?? [];
  const timer = setInterval(() => get(url, (answer) => answer.resume()), SCRAPE_EVERY_MS);
  await once(terminal.screen, 'close');
  clearInterval(timer);
}

export const NVTOP: Program = { title: 'nvtop', command: ['nvtop', '-d', '10'] };

export const LIVE: Program = { title: 'Live view', command: [LAUNCHER] };

export const PROGRAMS: Record<string, Program> = {
  live: LIVE,
  log: { title: '`log`', command: ['sh', '-c', 'exec "$0" log >/dev/null', LAUNCHER] },
  serve: { title: '`serve`', command: [LAUNCHER, 'serve', '--listen', '127.0.0.1:0'], use: scrape },
  record: { title: '`record`', command: [LAUNCHER, 'record'] },
};

/** The same program of another built checkout, to see in one run whether a change pays. */
export const builtIn = (checkout: string, program: Program): Program => ({
  ...program,
  title: `${program.title}, ${checkout}`,
  command: program.command.map((word) => (word === LAUNCHER ? launcherIn(checkout) : word)),
});

/** Readies a program on a copy of Node, so that no other takes a share of its pages. */
export function prepare({ title, command, use }: Program, driver: Driver) {
  const folder = scratchFolder();
  copyFileSync(process.execPath, join(folder, 'node'));
  const env = {
    ...driver.env,
    GPMTOP_STORE: join(folder, 'store'),
    PATH: `${folder}:${process.env.PATH ?? ''}`,
  };
  return async () => {
    const terminal = await runInTerminal(command, { ...SIZE, env });
    void use?.(terminal);
    void terminal.ended.then(() => {
      rmSync(folder, { recursive: true });
    });
    return { title, terminal, driver };
  };
}

export type Running = Awaited<ReturnType<ReturnType<typeof prepare>>>;
