import type { Ancestor, Process } from '../../model/frame.ts';
import { valueOf } from '../../model/reading.ts';
import { readStat, readUid, type Stat } from '../../os/proc.ts';
import type { ReadCommand } from './command.ts';
import { RENAME_MS } from './processes.ts';
import type { UserNames } from './users.ts';

interface Identity extends Pick<Stat, 'name' | 'startTicks'> {
  uid: number | undefined;
  command: string;
  atMs: number;
}

/** Follows processes' parents as far up as they can be seen. */
export class Ancestors {
  readonly #users: UserNames;
  readonly #readCommand: ReadCommand;
  #known = new Map<number, Identity>();

  constructor(users: UserNames, readCommand: ReadCommand) {
    this.#readCommand = readCommand;
    this.#users = users;
  }

  of(processes: readonly Process[], nowMs: number): Ancestor[] {
    const before = this.#known;
    this.#known = new Map();
    const ancestors: Ancestor[] = [];
    // A set's loop also visits what is added on the way.
    const pids = new Set(processes.map(({ parentPid }) => valueOf(parentPid) ?? 0));
    for (const pid of pids) {
      const stat = pid > 0 ? readStat(pid) : undefined;
      if (!stat) continue;
      const identity = this.#identify(pid, stat, before.get(pid), nowMs);
      const { uid, command } = identity;
      const user = uid === undefined ? null : (this.#users.get(uid) ?? String(uid));
      ancestors.push({ pid, parentPid: stat.parentPid, user, command });
      this.#known.set(pid, identity);
      pids.add(stat.parentPid);
    }
    return ancestors;
  }

  #identify(pid: number, stat: Stat, last: Identity | undefined, atMs: number): Identity {
    const { name, startTicks } = stat;
    if (last?.startTicks === startTicks && last.name === name && atMs - last.atMs < RENAME_MS)
      return last;
    return { name, startTicks, uid: readUid(pid), command: this.#readCommand(pid, name), atMs };
  }
}
