import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const LOOKUP_LIMIT_MS = 30_000;
/** A directory server that was down may be back, and a missing user may have been added. */
const RETRY_MS = 60_000;

/** User names from the system's own lookup, which knows LDAP too, and may be slow. */
export class UserNames {
  readonly #names = new Map<number, string>();
  readonly #nextTryMs = new Map<number, number>();
  #lookups: Promise<unknown> = Promise.resolve();

  /** The name if it is known by now. The first question starts the lookup. */
  get(uid: number): string | null {
    if (performance.now() >= (this.#nextTryMs.get(uid) ?? 0)) {
      this.#nextTryMs.set(uid, Infinity);
      this.#lookups = Promise.all([this.#lookups, this.#lookUp(uid)]);
    }
    return this.#names.get(uid) ?? null;
  }

  /** Resolves once every lookup so far has ended. */
  get settled(): Promise<unknown> {
    return this.#lookups;
  }

  async #lookUp(uid: number): Promise<void> {
    try {
      const options = { timeout: LOOKUP_LIMIT_MS, killSignal: 'SIGKILL' } as const;
      const { stdout } = await promisify(execFile)('getent', ['passwd', String(uid)], options);
      this.#names.set(uid, stdout.slice(0, stdout.indexOf(':')));
    } catch {
      // A uid with no name is common in containers, and is shown as a number.
      this.#nextTryMs.set(uid, performance.now() + RETRY_MS);
    }
  }
}
