import { spawn, type ChildProcess } from 'node:child_process';
import type { Readable } from 'node:stream';
import { readLines } from '../../os/lines.ts';
import { NO_DEBUGGER_FLAG } from '../../os/node-process.ts';
import { installedFile } from '../../installed.ts';
import {
  REPORT_FD,
  type Control,
  type Report,
  type Settings,
} from '../../model/sampler-protocol.ts';

/** One run of the sampler, seen from its parent. */
export class SamplerProcess {
  /** Resolves, once it has ended, with the cause in words. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcess;
  readonly #lines;

  constructor(settings: Settings) {
    const script = installedFile('dist/sampler.js');
    // In a session of its own, the keys that signal a terminal's programs do not reach it.
    this.#child = spawn(process.execPath, [NO_DEBUGGER_FLAG, script, JSON.stringify(settings)], {
      detached: true,
      // Node parses these at its start, which can double it, and the sampler has no use for them.
      env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
      stdio: ['pipe', 'ignore', 'pipe', 'pipe'],
    });
    this.#lines = readLines(this.#child.stdio[REPORT_FD] as Readable);
    this.#child.stdin?.on('error', () => undefined);

    let complaint: string | undefined;
    this.#child.stderr?.on('data', (chunk: Buffer) => {
      complaint = /^\w*Error\b.*/m.exec(chunk.toString())?.[0] ?? complaint;
    });
    this.ended = new Promise((resolve) => {
      this.#child.on('error', (error) => {
        resolve(error.message);
      });
      this.#child.on('close', (code, signal) => {
        resolve(signal ?? complaint ?? `exit status ${String(code)}`);
      });
    });
  }

  async next(): Promise<Report | 'alive' | 'ended'> {
    const line = await this.#lines.next();
    if (line.done) return 'ended';
    const text = line.value.bytes.toString();
    try {
      return text ? (JSON.parse(text) as Report) : 'alive';
    } catch {
      // It died in the middle of a line.
      return 'ended';
    }
  }

  send(control: Control): void {
    this.#child.stdin?.write(`${JSON.stringify(control)}\n`);
  }

  kill(): void {
    const { pid, exitCode, signalCode } = this.#child;
    // The whole group, which may hold a slow lookup of a user's name.
    if (pid && exitCode === null && signalCode === null) process.kill(-pid, 'SIGKILL');
  }
}
