import { round, sumBy } from '../base/numbers.ts';
import type { DriverProcess } from '../model/driver.ts';
import type { Process } from '../model/frame.ts';
import { SAMPLER_TITLE } from '../model/sampler-protocol.ts';
import { readProcFile } from '../os/proc.ts';
import { sum } from './files.ts';
import { withRocm, type Place } from './rocm.ts';

// The format is in the kernel's Documentation/gpu/drm-usage-stats.rst.

interface Engine {
  /** Nanoseconds of work or, where there is an `elapsed`, cycles. */
  busy: number;
  elapsed?: number;
  /** How many engines share the count. */
  capacity: number;
}

/** One opening of a GPU's file. */
interface Client {
  id: number;
  pciBusId: string | undefined;
  engines: Map<string, Engine>;
  /** Bytes, by region. */
  resident: Map<string, number>;
  shared: Map<string, number>;
}

/** The longer keys come first, as they begin like the shorter. A line counts only once it has ended. */
const LINE =
  /^drm-(engine-capacity|total-cycles|engine|cycles|resident|memory|shared)-([\w-]+):[ \t]*(\d{1,20})(?: (ns|KiB|MiB))?\n/gm;
const UNITS: Record<string, number> = { KiB: 2 ** 10, MiB: 2 ** 20 };
const MAX_BYTES = 2 ** 48;

/** Undefined for a file that is no GPU's, and where the kernel is too old to describe clients. */
export function parseFdinfo(text: string): Client | undefined {
  const id = /^drm-client-id:[ \t]*(\d{1,15})\n/m.exec(text)?.[1];
  if (id === undefined) return undefined;
  const lines = [...text.matchAll(LINE)];
  const byName = (wanted: string, max = Infinity) =>
    new Map(
      lines.flatMap(([, key, name = '', count, unit = '']) => {
        const value = Number(count) * (UNITS[unit] ?? 1);
        return key === wanted && value <= max ? [[name, value] as const] : [];
      }),
    );

  const [capacities, totals] = [byName('engine-capacity'), byName('total-cycles')];
  const engines = new Map<string, Engine>();
  const capacityOf = (name: string) => Math.max(1, capacities.get(name) ?? 1);
  for (const [name, busy] of byName('cycles')) {
    const elapsed = totals.get(name);
    if (elapsed !== undefined) engines.set(name, { busy, elapsed, capacity: capacityOf(name) });
  }
  for (const [name, busy] of byName('engine'))
    engines.set(name, { busy, capacity: capacityOf(name) });
  return {
    id: Number(id),
    pciBusId: /^drm-pdev:[ \t]*(\S+)\n/m.exec(text)?.[1],
    engines,
    resident: new Map([...byName('memory', MAX_BYTES), ...byName('resident', MAX_BYTES)]),
    shared: byName('shared', MAX_BYTES),
  };
}

/** How much of each engine a card's clients have used, from one window to the next. */
export class EngineUse {
  #before = new Map<number, Map<string, Engine>>();
  #now = new Map<number, Map<string, Engine>>();
  #atMs = NaN;
  #elapsedNs = NaN;

  /** Starts a window's round of `sharesOf`. A client left out of a round is forgotten. */
  begin(nowMs: number): void {
    [this.#before, this.#now] = [this.#now, new Map<number, Map<string, Engine>>()];
    this.#elapsedNs = (nowMs - this.#atMs) * 1e6;
    this.#atMs = nowMs;
  }

  /** Shares of 1, by engine. Undefined for a client that is seen for the first time. */
  measureShares({ id, engines }: Client): Map<string, number> | undefined {
    const before = this.#before.get(id);
    const peaks = new Map(before);
    const shares = new Map<string, number>();
    for (const [name, engine] of engines) {
      // amdgpu leaves out an engine until it is used.
      const earlier = before?.get(name);
      // A count may dip, and the kernel asks that its peak be kept until it catches up.
      const busy = Math.max(engine.busy, earlier?.busy ?? 0);
      peaks.set(name, { ...engine, busy });
      const elapsed =
        engine.elapsed === undefined ? this.#elapsedNs : engine.elapsed - (earlier?.elapsed ?? NaN);
      if (elapsed > 0) shares.set(name, (busy - (earlier?.busy ?? 0)) / elapsed / engine.capacity);
    }
    this.#now.set(id, peaks);
    return before && (shares.size > 0 || engines.size === 0) ? shares : undefined;
  }
}

/** A GPU's file that some process has open. */
export interface Opening {
  pid: number;
  fd: string;
  node: string;
}

const TYPE_BY_ENGINE: [RegExp, Process['types'][number]][] = [
  [/^(gfx|render|rcs)$/, 'graphics'],
  [/^(compute|ccs)$/, 'compute'],
  [/^(dma|copy|bcs)$/, 'copy'],
  [/^(dec|enc|jpeg|vpe|video|vcs|vecs)/, 'media'],
];

const getType = (engine: string) =>
  TYPE_BY_ENGINE.find(([pattern]) => pattern.test(engine))?.[1] ?? 'other';

/** One card's processes: the clients that we may look at, and every ROCm job. */
export class Processes {
  readonly #pciBusId: string;
  readonly #regions: RegExp;
  readonly #use = new EngineUse();

  constructor(pciBusId: string, isIntegrated: boolean) {
    this.#pciBusId = pciBusId;
    this.#regions = isIntegrated ? /^(vram|gtt|system\d*)$/ : /^(vram|local)\d*$/;
  }

  list(
    nowMs: number,
    places: readonly Place[],
    openings: readonly Opening[],
    rocmPids: readonly number[],
  ): DriverProcess[] {
    this.#use.begin(nowMs);
    return places.flatMap((place) => {
      const own = openings.filter(({ node }) => place.nodes.includes(node));
      const clients = [...this.#clientsByPid(own)].map(([pid, all]) =>
        this.#describe(pid, all, place),
      );
      return withRocm(clients, place, rocmPids).filter(
        ({ types, gpuMemoryBytes }) => types.length > 0 || gpuMemoryBytes !== 0,
      );
    });
  }

  /** dup and fork repeat a client, which counts once, for the lowest PID. */
  #clientsByPid(openings: Opening[]): Map<number, Client[]> {
    const seen = new Set<number>();
    const byPid = new Map<number, Client[]>();
    for (const { pid, fd } of openings.sort((a, b) => a.pid - b.pid)) {
      const client = parseFdinfo(readProcFile(pid, `fdinfo/${fd}`) ?? '');
      if (client && (seen.has(client.id) || (client.pciBusId ?? this.#pciBusId) !== this.#pciBusId))
        continue;
      if (client) seen.add(client.id);
      byPid.set(pid, [...(byPid.get(pid) ?? []), ...(client ? [client] : [])]);
    }
    // Level Zero makes a client of its sampler.
    for (const pid of byPid.keys())
      if (readProcFile(pid, 'comm')?.trim() === SAMPLER_TITLE) byPid.delete(pid);
    return byPid;
  }

  #describe(pid: number, clients: Client[], { slice }: Place): DriverProcess {
    const bytes = (kind: 'resident' | 'shared') =>
      sum(
        clients
          .flatMap((client) => [...client[kind]])
          .flatMap(([region, amount]) => (this.#regions.test(region) ? amount : [])),
      );
    const used = clients.flatMap(({ engines }) => [...engines].filter(([, { busy }]) => busy > 0));
    const shares = clients.flatMap((client) => this.#use.measureShares(client) ?? []);
    const ofEngines = used.map(([name]) => sumBy(shares, (each) => each.get(name) ?? 0));
    const unknown = clients.length > 0 ? 'not-collected' : 'unsupported';
    return {
      pid,
      slice,
      types: [...new Set(used.map(([name]) => getType(name)))],
      gpuMemoryBytes: bytes('resident'),
      sharedMemoryBytes: bytes('shared'),
      smPercent:
        shares.length > 0 ? round(100 * Math.min(1, Math.max(0, ...ofEngines)), 1) : unknown,
    };
  }
}
