// Texts that wait to be printed, and may be too many for memory.
import { mkdtempSync, openSync, readSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { errorText, Failure } from '../base/errors.ts';
import { writeWhole } from './output.ts';

/** A text, or where the spool's file has it. */
export type Spooled = string | { position: number; bytes: number };

/** It has no name by the time it is written, so nobody else can read it, and nothing is left behind. */
function openTemporary(): number {
  try {
    const folder = mkdtempSync(join(tmpdir(), 'gpmtop-'));
    const fd = openSync(join(folder, 'spool'), 'w+', 0o600);
    rmSync(folder, { recursive: true });
    return fd;
  } catch (error) {
    throw new Failure(`cannot make a temporary file in ${tmpdir()}: ${errorText(error)}`);
  }
}

export class Spool {
  #roomInMemory: number;
  #fd: number | undefined;
  #fileBytes = 0;

  /** Past so many characters, texts go to a temporary file. */
  constructor(roomInMemory = 16e6) {
    this.#roomInMemory = roomInMemory;
  }

  add(text: string): Spooled {
    if ((this.#roomInMemory -= text.length) >= 0) return text;
    const [data, position] = [Buffer.from(text), this.#fileBytes];
    writeWhole((this.#fd ??= openTemporary()), `a temporary file in ${tmpdir()}`, data);
    this.#fileBytes += data.length;
    return { position, bytes: data.length };
  }

  read(spooled: Spooled): string {
    if (typeof spooled === 'string') return spooled;
    const data = Buffer.alloc(spooled.bytes);
    readSync(this.#fd ?? NaN, data, { position: spooled.position });
    return data.toString();
  }
}
