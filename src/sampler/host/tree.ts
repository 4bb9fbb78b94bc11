import { listPids, readStat } from '../../os/proc.ts';

/** Who descends from whom. Not every kernel lists a process's children, so this asks each new process. */
export class ProcessTree {
  #parents = new Map<number, number>();
  #children = new Map<number, number[]>();

  refresh(): void {
    const before = this.#parents;
    const pids = new Set(listPids());
    [this.#parents, this.#children] = [new Map<number, number>(), new Map<number, number[]>()];
    for (const pid of pids) {
      const known = before.get(pid);
      // An orphan gets a new parent.
      const parent = known === 0 || pids.has(known ?? NaN) ? known : readStat(pid)?.parentPid;
      if (parent === undefined) continue;
      this.#parents.set(pid, parent);
      if (!this.#children.get(parent)?.push(pid)) this.#children.set(parent, [pid]);
    }
  }

  /** Without those in `except`, and what descends from them. */
  listDescendants(root: number, except: ReadonlySet<number>): number[] {
    const found = new Set([root]);
    for (const pid of found)
      for (const child of this.#children.get(pid) ?? []) if (!except.has(child)) found.add(child);
    return [...found].slice(1);
  }
}
