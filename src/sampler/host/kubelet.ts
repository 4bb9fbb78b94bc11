import { readdirSync } from 'node:fs';
import type { Process } from '../../model/frame.ts';

type Pod = NonNullable<Process['pod']>;

/** The kubelet cuts a name at 255 bytes, and with it the container's id. Names hold no `_`. */
const LOG_NAME = /^([^_]+)_([^_]+)_([^_]+)-([\da-f]{6,64})\.log$/;
/** A container's log is linked just after its start, so one that is missing may yet come. */
const RETRY_MS = 10_000;

/** The names of pods, from those of their containers' logs. No log is opened. */
export class PodNames {
  readonly #folder: string;
  #logs: { idStart: string; pod: Pod }[] = [];
  #known = new Map<string, { pod: Pod | undefined; atMs: number }>();
  #listedMs = -Infinity;

  constructor(folder = '/var/log/containers') {
    this.#folder = folder;
  }

  /** Gives each process of a pod its `pod`. A container that is left out of a call is forgotten. */
  addTo(processes: readonly Process[], nowMs: number): void {
    const before = this.#known;
    this.#known = new Map();
    for (const process of processes) {
      const { podId, containerId: id } = process;
      if (!podId || !id) continue;
      let entry = this.#known.get(id) ?? before.get(id);
      if (!entry || (!entry.pod && nowMs - entry.atMs >= RETRY_MS))
        entry = { pod: this.#find(id, nowMs), atMs: nowMs };
      this.#known.set(id, entry);
      if (entry.pod) process.pod = entry.pod;
    }
  }

  #find(containerId: string, nowMs: number): Pod | undefined {
    if (nowMs !== this.#listedMs) [this.#logs, this.#listedMs] = [this.#list(), nowMs];
    return this.#logs.find(({ idStart }) => containerId.startsWith(idStart))?.pod;
  }

  #list() {
    let files: string[];
    try {
      files = readdirSync(this.#folder);
    } catch {
      // It is not mounted here, or not readable. The pods keep their ids.
      return [];
    }
    return files.flatMap((file) => {
      const [, name = '', namespace = '', container = '', idStart] = LOG_NAME.exec(file) ?? [];
      return idStart ? { idStart, pod: { name, namespace, container } } : [];
    });
  }
}
