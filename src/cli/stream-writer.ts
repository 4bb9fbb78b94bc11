import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { Failure } from '../base/errors.ts';
import { plural } from '../base/text.ts';
import type { Frame } from '../model/frame.ts';
import { existingFile, type Existing } from '../os/append.ts';
import { Batcher, gzipMember, isGzipName } from '../os/gzip.ts';
import type { OutputFile, Policy } from '../os/output-file.ts';
import { DiskFull, notice, print, writeStderr } from '../os/output.ts';
import { HOST_FORMATS, STREAM_FORMATS, type StreamFormat } from '../outputs/text/streams.ts';
import { chooseFormat, chooseFormatName, refuseFlags, type Flags } from './flags.ts';

const OPENING_LENGTH = '"timestamp","device_id'.length;
const OPENINGS = [STREAM_FORMATS, HOST_FORMATS]
  .flatMap((formats): StreamFormat[] => Object.values(formats))
  .map(({ opening }) => opening);

/** The columns of a header, also as a spreadsheet saves it. */
const listColumns = (header: string) => header.trim().replaceAll('"', '').split(',');

/** A header may be longer than the head by which a file's format is told. */
async function readFirstLine(path: string, isGzip: boolean): Promise<string> {
  const bytes = createReadStream(path);
  let text = '';
  for await (const part of isGzip ? pipeline(bytes, createGunzip(), () => undefined) : bytes) {
    text += String(part);
    if (text.includes('\n')) break;
  }
  return text.split('\n', 1).join('');
}

interface Options {
  /** A measurement in progress goes on through a full disk. A conversion can be run again. */
  isLive: boolean;
  notify?: (message: string) => void;
}

/** Writes frames in the format, and to the place, that the flags name. */
export class StreamWriter {
  readonly format: StreamFormat;
  readonly #name: string;
  readonly #flags: Flags;
  readonly #isLive: boolean;
  readonly #notify: (message: string) => void;
  readonly #notes = new Set<string>();
  #file: OutputFile | undefined;
  /** What must come before the next lines: a header, or the end of a line that was cut. */
  #prefix: string;
  /** Where the file is compressed. */
  #batcher: Batcher | undefined;
  #hasBanner = false;
  #hasWritten = false;
  /** Those of the file that is continued, where the format's columns may differ. */
  #earlierColumns: string[] | undefined;
  /** While the disk is full. */
  #outage: { error: DiskFull; windows: number } | undefined;

  constructor(flags: Flags, { isLive, notify = notice }: Options) {
    this.#name = chooseFormatName(flags, Object.keys(STREAM_FORMATS));
    if (this.#name === 'smitool')
      refuseFlags(flags, ['host'], 'with smitool, which cannot name a host');
    this.format = chooseFormat<StreamFormat>(
      flags.host ? HOST_FORMATS : STREAM_FORMATS,
      this.#name,
    );
    refuseFlags(flags, this.format.ignores, `with the ${this.#name} format`);
    this.#flags = flags;
    this.#isLive = isLive;
    this.#notify = notify;
    this.#prefix = this.format.header ?? '';
  }

  /** Undefined for stdout. */
  get path(): string | undefined {
    return this.#file?.path;
  }

  /** Checks the destination, and leaves its content as it is until `begin` or the first write. */
  async open(): Promise<void> {
    const { output, append, force } = this.#flags;
    if (output === undefined || output === '-') return;
    const choosePolicy = (head: string): Policy | undefined => {
      if (append ?? force) return append ? 'append' : 'replace';
      return OPENINGS.some((opening) => opening.test(head)) ? 'move-aside' : undefined;
    };
    const { OutputFile } = await import('../os/output-file.ts');
    const { path } = (this.#file = await OutputFile.open(output, {
      choosePolicy,
      notify: this.#notify,
    }));
    const existing = append ? await existingFile(path) : undefined;
    if (existing) await this.#continue(path, existing);
    if (existing?.isGzip ?? isGzipName(path)) this.#batcher = new Batcher(this.#emit.bind(this));
  }

  begin(): void {
    this.#file?.begin();
  }

  /** Prints the format's banner from the first frame, which has the devices' details. */
  announce(frame: Frame): void {
    if (!this.#hasBanner && this.format.banner) void writeStderr(this.format.banner(frame));
    this.#hasBanner = true;
  }

  /** Several hosts may call this at once. */
  write(frame: Frame): Promise<void> {
    const { format } = this;
    if (!this.#hasWritten && format.headerFor)
      this.#setHeader(format.headerFor(frame, this.#flags));
    this.#hasWritten = true;
    this.announce(frame);
    for (const note of format.notes?.(frame, this.#flags) ?? []) {
      if (!this.#notes.has(note)) this.#notify(note);
      this.#notes.add(note);
    }
    if (!this.#batcher) return this.#emit(format.lines(frame, this.#flags), 1);
    return this.#batcher.add((format.linesToCompress ?? format.lines)(frame, this.#flags));
  }

  /** Writes the windows that wait for others. It fails if the disk is still full. */
  async end(): Promise<void> {
    await this.#batcher?.flush();
    const outage = this.#outage;
    if (outage)
      throw new Failure(
        `${outage.error.message}; it lacks its last ${plural(outage.windows, 'window')}`,
      );
  }

  #setHeader(header: string): void {
    const [earlier, columns] = [this.#earlierColumns, listColumns(header)];
    if (!earlier) {
      this.#prefix = header;
      return;
    }
    if (earlier.join() === columns.join()) return;
    const at = [...columns, ''].findIndex((name, n) => name !== earlier[n]);
    throw new Failure(
      `cannot append to ${this.path ?? ''}: its column ${at + 1} is ${earlier[at] ?? 'missing'}, and would be ${columns[at] ?? 'missing'}; give the same --metrics and --precision, or another file`,
    );
  }

  async #emit(lines: string, windows: number): Promise<void> {
    const prefix = this.#prefix;
    this.#prefix = '';
    try {
      if (!this.#file) await print(prefix + lines);
      else this.#file.write(this.#batcher ? gzipMember(prefix + lines) : prefix + lines);
    } catch (error) {
      if (!(this.#isLive && error instanceof DiskFull)) throw error;
      this.#prefix ||= prefix;
      if (!this.#outage) this.#notify(`${error.message}; windows are left out until there is room`);
      this.#outage = { error, windows: windows + (this.#outage?.windows ?? 0) };
      return;
    }
    if (this.#outage)
      this.#notify(`writing again, after a gap of ${plural(this.#outage.windows, 'window')}`);
    this.#outage = undefined;
  }

  async #continue(path: string, existing: Existing): Promise<void> {
    // A gzip file whose first write was torn may have too little text to tell.
    const isTelling = !existing.isGzip || existing.head.length >= OPENING_LENGTH;
    if (isTelling && !this.format.opening.test(existing.head)) {
      const isOtherCsv = this.#name === 'csv' && /^"?timestamp/.test(existing.head);
      const which = isOtherCsv ? ` made ${this.#flags.host ? 'with' : 'without'} --host` : '';
      throw new Failure(`cannot append to ${path}: it is not a ${this.#name} log${which}`);
    }
    const ending = await existing.fix();
    if (ending === 'empty') return;
    this.#prefix = ending === 'open line' ? '\n' : '';
    if (this.format.headerFor)
      this.#earlierColumns = listColumns(await readFirstLine(path, existing.isGzip));
  }
}
