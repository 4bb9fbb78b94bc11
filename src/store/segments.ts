// Appends to one host's segments, and keeps them within their age and their cap.
import * as fs from 'node:fs';
import { open, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { errorText, Failure } from '../base/errors.ts';
import { clamp, sumBy } from '../base/numbers.ts';
import { DAY_MS, MIB } from '../base/units.ts';
import { gzipMember } from '../os/gzip.ts';
import { tryLock } from '../os/libc.ts';
import { writeWhole } from '../os/output.ts';
import {
  findUserStore,
  FULL,
  JOBS,
  LEVELS,
  listHosts,
  listSegments,
  locateHost,
  nameSegment,
  STATE_FILE,
  type Kind,
  type Segment,
} from './layout.ts';
import { isAlive, readState } from './state.ts';

export interface Limits {
  /** For how long frames are kept at full detail, and merged. */
  detailMs: number;
  keepMs: number;
  maxBytes: number;
}

export const DEFAULT_LIMITS: Limits = { detailMs: DAY_MS, keepMs: 30 * DAY_MS, maxBytes: 1e9 };
/** Summaries are small, so they outlast the frames. */
const JOBS_KEPT_MS = 400 * DAY_MS;

/** A segment is read and removed whole, so it must be small, also against the cap. */
const MAX_SEGMENT = { bytes: 4 * MIB, shareOfCap: 1 / 32 };
const BLOCK_BYTES = 4096;
const MODES = { folder: 0o755, file: 0o644, lock: 0o600 };

const onDisk = (bytes: number) => Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;

interface Kept extends Segment {
  bytes: number;
  /** While it is appended to. */
  fd?: number | undefined;
  lastMs?: number;
}

export class SegmentWriter {
  readonly folder: string;
  readonly #store: string;
  readonly #limits: Limits;
  #lock: number;
  #segments: Kept[] = [];
  #serial = 0;
  #stateBytes = 0;
  readonly #unsynced = new Set<string>();

  /** Fails if another recorder has this store and host, or if others could write there. */
  constructor(store: string, limits: Limits, host: string) {
    this.#store = store;
    this.folder = locateHost(store, host);
    this.#limits = limits;
    listHosts(store);
    this.#lock = this.#claim();
  }

  get hasSegments(): boolean {
    return this.#segments.length > 0;
  }

  /** The lines of one moment or more, from `startMs`. `atMs` decides which span they belong to. */
  append(kind: Kind, lines: string, { startMs, atMs }: { startMs: number; atMs: number }): void {
    // Somebody has removed the folder.
    if (fs.fstatSync(this.#lock).nlink === 0) this.#lock = this.#claim();
    const member = gzipMember(lines);
    this.#makeRoom(onDisk(member.length));
    let segment = this.#segments.findLast((each) => each.kind === kind);
    if (segment?.fd === undefined || !this.#fits(segment, atMs)) {
      if (segment) close(segment);
      segment = this.#begin(kind, startMs);
    }
    try {
      writeWhole(segment.fd ?? NaN, segment.path, member);
    } catch (error) {
      if (segment.bytes === 0) this.#remove(segment);
      else close(segment);
      throw error;
    }
    segment.bytes += member.length;
    segment.lastMs = atMs;
    this.#unsynced.add(segment.path);
  }

  /** Puts all that was appended on the disk, and then replaces the state. */
  async commit(state: string): Promise<void> {
    for (const path of [...this.#unsynced]) {
      await syncFile(path);
      this.#unsynced.delete(path);
    }
    const path = join(this.folder, STATE_FILE);
    this.#stateBytes = Buffer.byteLength(state);
    this.#makeRoom(0);
    const file = await open(`${path}.new`, 'w', MODES.file);
    try {
      await file.writeFile(state);
      await file.datasync();
    } finally {
      await file.close();
    }
    await rename(`${path}.new`, path);
  }

  /** Leaves the store to the next recorder. */
  release(): void {
    this.#segments.forEach(close);
    fs.closeSync(this.#lock);
  }

  #claim(): number {
    let lock: number;
    try {
      // As the XDG specification asks. A folder that is named may be meant for others to read.
      if (this.#store === findUserStore())
        fs.mkdirSync(this.#store, { recursive: true, mode: 0o700 });
      fs.mkdirSync(this.folder, { recursive: true, mode: MODES.folder });
      for (const folder of [this.#store, dirname(this.folder), this.folder]) {
        // A group that holds only its user may write all of a home folder.
        if (fs.statSync(folder).mode & (folder === this.#store ? 0o002 : 0o022))
          throw new Error(`others may write to ${folder}; run \`chmod go-w\` on it`);
      }
      // Whoever can open it can lock it.
      lock = fs.openSync(join(this.folder, 'lock'), 'a', MODES.lock);
    } catch (error) {
      throw new Failure(`cannot record in ${this.#store}: ${errorText(error)}`);
    }
    const result = tryLock(lock);
    // Some network file systems have no locks.
    if (result === 'busy' || (result === 'unsupported' && isAlive(readState(this.folder)))) {
      fs.closeSync(lock);
      throw new Failure(`another gpmtop is already recording in ${this.folder}`);
    }
    this.#segments.forEach(close);
    this.#segments = listSegments(this.folder).map((segment) => ({
      ...segment,
      bytes: fs.statSync(segment.path).size,
    }));
    this.#serial = this.#segments.at(-1)?.serial ?? 0;
    return lock;
  }

  #fits({ kind: { spanMs }, bytes, lastMs = NaN }: Kept, atMs: number): boolean {
    const maxBytes = Math.min(MAX_SEGMENT.bytes, MAX_SEGMENT.shareOfCap * this.#limits.maxBytes);
    const isSameSpan = Math.floor(atMs / spanMs) === Math.floor(lastMs / spanMs);
    return bytes < maxBytes && isSameSpan && atMs >= lastMs;
  }

  /** A recorder continues no earlier segment, whose end may be torn. */
  #begin(kind: Kind, startMs: number): Kept {
    const named = nameSegment(this.folder, kind, ++this.#serial, startMs);
    const segment = { ...named, bytes: 0, fd: fs.openSync(named.path, 'ax', MODES.file) };
    this.#segments.push(segment);
    this.#unsynced.add(this.folder);
    this.#removeOld(kind);
    return segment;
  }

  /** A gap counts for at most one segment, so that a clock which jumps ahead cannot empty the store. */
  #removeOld(kind: Kind): void {
    const { detailMs, keepMs } = this.#limits;
    const keptMs =
      kind === FULL ? detailMs : Math.max(keepMs, detailMs, kind === JOBS ? JOBS_KEPT_MS : 0);
    const newestFirst = this.#segments.filter((each) => each.kind === kind).reverse();
    let ageMs = 0;
    newestFirst.forEach((segment, n) => {
      if (ageMs >= keptMs) this.#remove(segment);
      ageMs += clamp((newestFirst[n - 1]?.startMs ?? 0) - segment.startMs, 0, kind.spanMs);
    });
  }

  /** The finest detail goes first, and of that the oldest. */
  #makeRoom(bytes: number): void {
    // The state exists twice while it is replaced, and the folders take some blocks.
    const otherBytes =
      2 * onDisk(this.#stateBytes) + onDisk(128 * this.#segments.length) + 4 * BLOCK_BYTES;
    const usedBytes = sumBy(this.#segments, (segment) => onDisk(segment.bytes)) + otherBytes;
    let overBytes = usedBytes + bytes - this.#limits.maxBytes;
    for (const kind of overBytes > 0 ? [...LEVELS, JOBS] : []) {
      for (const segment of this.#segments.filter((each) => each.kind === kind)) {
        this.#remove(segment);
        if ((overBytes -= onDisk(segment.bytes)) <= 0) return;
      }
    }
    if (overBytes > 0) throw new Failure('--max-size is too small for a single write');
  }

  #remove(segment: Kept): void {
    close(segment);
    fs.rmSync(segment.path, { force: true });
    this.#unsynced.delete(segment.path);
    this.#segments = this.#segments.filter((each) => each !== segment);
  }
}

function close(segment: Kept): void {
  const { fd } = segment;
  segment.fd = undefined;
  if (fd !== undefined) fs.closeSync(fd);
}

const fsync = promisify(fs.fsync);

/** By a descriptor of its own, since the segment's may be closed meanwhile. */
async function syncFile(path: string): Promise<void> {
  const fd = fs.openSync(path, 'r');
  await fsync(fd).finally(() => {
    fs.closeSync(fd);
  });
}
