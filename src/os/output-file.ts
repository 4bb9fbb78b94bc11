// Opens the file of `--output` so that nothing in it is lost. docs/reference.md has the rules.
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { errorCode, Failure } from '../base/errors.ts';
import { readHead } from './append.ts';
import { tryLock } from './libc.ts';
import { writeFailure, writeWhole } from './output.ts';

/** What becomes of a file's content. */
export type Policy = 'append' | 'move-aside' | 'replace';

interface OutputOptions {
  /** Decides by the file's first text. Undefined refuses the file. */
  choosePolicy: (head: string) => Policy | undefined;
  notify: (message: string) => void;
}

/** A name for a descriptor that the shell has opened, and so has decided about. */
const DESCRIPTOR = /^\/(dev\/(std(out|err)$|fd\/)|proc\/)/;

/** Creates `run.1.jsonl.gz` or the next that is free. The ending stays, since it names the format. */
function createNumbered(path: string): { path: string; fd: number } {
  for (let number = 1; ; number++) {
    const numbered = path.replace(/(?<=[^/])(\.[a-z]+)?(\.gz)?$/i, `.${number}$&`);
    try {
      return { path: numbered, fd: fs.openSync(numbered, 'ax') };
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  }
}

function isAt(fd: number, path: string): boolean {
  const [open, named] = [fs.fstatSync(fd), fs.statSync(path, { throwIfNoEntry: false })];
  return open.dev === named?.dev && open.ino === named.ino;
}

/** A file that no other gpmtop writes. Its content is left as it is until `begin`. */
export class OutputFile {
  /** The name in use, which is a numbered one where another writer has the one that was asked for. */
  path: string;
  readonly #options: OutputOptions;
  /** A FIFO is opened only by the first write, since that waits for a reader. */
  #fd: number | undefined;
  /** Of a regular file, until `begin`. */
  #claim: { policy: Policy | undefined; size: number } | undefined;
  #isCreated = false;

  private constructor(path: string, options: OutputOptions) {
    this.path = path;
    this.#options = options;
  }

  /** Fails at once for a path that cannot be written, or whose content may not be touched. */
  static async open(path: string, options: OutputOptions): Promise<OutputFile> {
    const file = new OutputFile(path, options);
    process.once('exit', () => {
      file.#removeIfUnused();
    });
    try {
      await file.#open();
    } catch (error) {
      throw error instanceof Failure ? error : writeFailure(path, error);
    }
    return file;
  }

  /** Makes room for the new content. Only the first call does anything. */
  begin(): void {
    const [fd, claim] = [this.#fd, this.#claim];
    this.#claim = undefined;
    if (fd === undefined || !claim) return;
    try {
      // A lock may not reach the other machines that share a file system.
      if (fs.fstatSync(fd).size > claim.size && claim.policy !== 'append') this.#takeAnotherName();
      else if (claim.policy === 'replace') fs.ftruncateSync(fd);
      else if (claim.policy === 'move-aside') this.#moveAside(fd);
    } catch (error) {
      throw writeFailure(this.path, error);
    }
  }

  write(bytes: string | Buffer): void {
    this.begin();
    writeWhole((this.#fd ??= fs.openSync(this.path, 'a')), this.path, bytes);
  }

  async #open(): Promise<void> {
    const stats = fs.statSync(this.path, { throwIfNoEntry: false });
    if (stats?.isFIFO()) {
      fs.accessSync(this.path, fs.constants.W_OK);
    } else if (DESCRIPTOR.test(this.path) || (stats && !stats.isFile())) {
      this.#fd = fs.openSync(this.path, 'a');
    } else {
      const { size } = fs.fstatSync(this.#lock());
      const policy = size > 0 ? this.#options.choosePolicy(await readHead(this.path)) : undefined;
      if (size > 0 && !policy)
        throw new Failure(
          `${this.path} holds something else; choose another name, or give --force to replace it`,
        );
      if (policy === 'move-aside')
        fs.accessSync(dirname(fs.realpathSync(this.path)), fs.constants.W_OK);
      this.#claim = { policy, size };
    }
  }

  #lock(mode?: number): number {
    for (;;) {
      const isNew = !fs.lstatSync(this.path, { throwIfNoEntry: false });
      const fd = fs.openSync(this.path, 'a', mode);
      const lock = tryLock(fd);
      if (lock !== 'busy' && isAt(fd, this.path)) {
        [this.#fd, this.#isCreated] = [fd, isNew];
        return fd;
      }
      fs.closeSync(fd);
      // Or else another writer has just moved it aside.
      if (lock === 'busy') return this.#takeAnotherName();
    }
  }

  #takeAnotherName(): number {
    const { path, fd } = createNumbered(this.path);
    tryLock(fd);
    this.#options.notify(`another gpmtop is writing ${this.path}, so this one writes ${path}`);
    [this.path, this.#fd, this.#isCreated] = [path, fd, true];
    return fd;
  }

  #moveAside(fd: number): void {
    // A link goes on pointing at the latest measurement.
    const isLink = fs.lstatSync(this.path, { throwIfNoEntry: false })?.isSymbolicLink();
    if (isAt(fd, this.path)) {
      const earlier = isLink ? fs.realpathSync(this.path) : this.path;
      const aside = createNumbered(earlier);
      fs.closeSync(aside.fd);
      fs.renameSync(earlier, aside.path);
      this.#options.notify(`moved the earlier ${this.path} to ${aside.path}`);
    }
    if (fs.fstatSync(this.#lock(fs.fstatSync(fd).mode)).size > 0) this.#takeAnotherName();
    fs.closeSync(fd);
  }

  #removeIfUnused(): void {
    const fd = this.#fd;
    if (this.#isCreated && fd !== undefined && fs.fstatSync(fd).size === 0 && isAt(fd, this.path))
      fs.rmSync(this.path);
  }
}
