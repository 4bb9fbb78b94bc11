// Rates from an Intel GPU's running totals: engine time and energy.
import { round } from '../base/numbers.ts';
import type { CollectOptions } from '../model/driver.ts';
import { isKnown, mapReading, valueOf, type Reading } from '../model/reading.ts';
import type { Handle } from '../os/ffi/struct.ts';
import {
  byTile,
  combine,
  covering,
  max,
  mean,
  total,
  where,
  type IntelCard,
  type Part,
  type PartOf,
  type Tile,
} from './card.ts';
import { ENERGY, ENGINE_STATS, POWER_LIMIT } from './structs.ts';

/** A running total, and the driver's time when it had that value. */
export type Count = [amount: number | bigint, timestamp: number | bigint];

/** The driver's counters move too coarsely for a shorter span. */
const SHORTEST_MS = 100;

function change(from: Count, to: Count): { gain: number; rate: number } {
  const of = (n: 0 | 1) => Number(BigInt(to[n]) - BigInt(from[n]));
  return { gain: of(0), rate: of(1) > 0 ? of(0) / of(1) : NaN };
}

/**
 * One of the driver's running totals. A count that does not follow from the last may be a dip or
 * a reset, and only the next tells which: it follows from the count before a dip, and from the
 * count after a reset.
 */
export class Counter {
  readonly #mostRate: number;
  #believed: Count | undefined;
  #doubted: Count | undefined;
  /** When the believed count was read, if nothing has come between then and now. */
  #sinceMs: number | undefined;
  #total = 0;

  constructor(maxRate: number) {
    this.#mostRate = maxRate;
  }

  /** The rate since the last count, and a total that neither falls nor leaps. */
  next(count: Reading<Count>, nowMs: number): { rate: Reading; total: Reading } {
    const [believed, doubted, sinceMs] = [this.#believed, this.#doubted, this.#sinceMs];
    if (isKnown(count) && nowMs - (sinceMs ?? -Infinity) < SHORTEST_MS) {
      return { rate: 'not-collected', total: this.#total };
    }
    this.restart();
    if (!isKnown(count)) return { rate: count, total: count };

    const believe = (gain: number, rate: Reading) => {
      [this.#believed, this.#doubted, this.#sinceMs] = [count, undefined, nowMs];
      this.#total += gain;
      return { rate, total: this.#total };
    };
    if (!believed) return believe(Number(count[0]), 'not-collected');
    const { gain, rate } = change(believed, count);
    if (rate >= 0 && rate <= this.#mostRate) {
      return believe(gain, sinceMs === undefined ? 'not-collected' : rate);
    }
    // A counter that is stuck low has not shown that it was reset.
    const afterReset = doubted && change(doubted, count);
    if (afterReset && afterReset.rate > 0 && afterReset.rate <= this.#mostRate) {
      return believe(afterReset.gain, 'not-collected');
    }
    this.#doubted = count;
    const reason = rate > 0 ? 'failed' : 'not-collected';
    return { rate: reason, total: reason };
  }

  /** The next count gives no rate, because more than a window lies before it. */
  restart(): void {
    this.#sinceMs = undefined;
  }
}

/** A counter for each part of one kind. */
export class Counters {
  readonly #mostRate: number;
  readonly #all = new Map<bigint, Counter>();

  constructor(maxRate: number) {
    this.#mostRate = maxRate;
  }

  of({ address }: Handle): Counter {
    const counter = this.#all.get(address) ?? new Counter(this.#mostRate);
    this.#all.set(address, counter);
    return counter;
  }

  restart(): void {
    for (const counter of this.#all.values()) counter.restart();
  }
}

/** The two counters are not read at one instant, so a busy engine can seem a little over full. */
export const FULLEST_SHARE = 1.1;

export function listEngines(card: IntelCard): Reading<PartOf<'engine'>[]> {
  const engines = card.parts('engine');
  // Every GPU has engines, but some drivers list none to a user who may not read them.
  return valueOf(engines)?.length === 0 && process.geteuid?.() !== 0 ? 'needs-root' : engines;
}

/** The busiest engine, averaged over tiles. The group of all will not do: on xe it is their mean. */
export function readUtilization(card: IntelCard, counters: Counters, nowMs: number): Reading {
  const shareOf = ({ handle }: PartOf<'engine'>) => {
    const stats = card.ze.struct('zesEngineGetActivity', handle, ENGINE_STATS);
    const count = mapReading(stats, (all): Count => [all.activeTime, all.timestamp]);
    return counters.of(handle).next(count, nowMs).rate;
  };
  const busiest = (all: PartOf<'engine'>[]) => {
    const shares = all.map(shareOf).filter((share) => share !== 'unsupported');
    return combine(shares, (share): Reading => share, max);
  };
  const engines = listEngines(card);
  const ofTiles = where(engines, ({ tile }) => tile !== null);
  const tiles = byTile(valueOf(ofTiles)?.length ? ofTiles : engines);
  return combine(tiles, busiest, (shares) => round(100 * Math.min(1, mean(shares)), 1));
}

const MAX_WATTS = 10_000;

const sum = (values: number[]) => round(total(values), 3);

/** The domains of one card or tile overlap, so the first that answers speaks for it. */
function firstAnswer<T>(domains: Part[], read: (domain: Part) => Reading<T>): Reading<T> {
  const readings = domains.map(read).filter((reading) => reading !== 'unsupported');
  return readings.find(isKnown) ?? readings[0] ?? 'unsupported';
}

/** One card's power, limit and energy. */
export class PowerMeter {
  readonly #card: IntelCard;
  readonly #counters = new Counters(MAX_WATTS);
  /** Kept for good, because a change of domain would be a leap in the energy. */
  readonly #speakers = new Map<Tile, Part>();

  constructor(card: IntelCard) {
    this.#card = card;
  }

  read(nowMs: number, { energy }: CollectOptions) {
    const tiles = byTile(covering(this.#card.parts('power')));
    const counted = mapReading(tiles, (all) => all.map((domains) => this.#count(domains, nowMs)));
    const joules = (microjoules: number[]) => round(total(microjoules) / 1e6, 3);
    return {
      powerWatts: combine(counted, (tile) => mapReading(tile, ({ rate }) => rate), sum),
      powerLimitWatts: combine(tiles, (domains) => firstAnswer(domains, this.#limit), sum),
      energyJoules: energy
        ? combine(counted, (tile) => mapReading(tile, (it) => it.total), joules)
        : ('not-collected' as const),
    };
  }

  restart(): void {
    this.#counters.restart();
  }

  #count(domains: Part[], nowMs: number) {
    const countOf = ({ handle }: Part) =>
      mapReading(this.#card.ze.struct('zesPowerGetEnergyCounter', handle, ENERGY), (all): Count => [
        all.energy,
        all.timestamp,
      ]);
    const speaker =
      this.#speakers.get(domains[0]?.tile ?? null) ??
      firstAnswer(domains, (domain) => mapReading(countOf(domain), () => domain));
    return mapReading(speaker, (domain) => {
      this.#speakers.set(domain.tile, domain);
      return this.#counters.of(domain.handle).next(countOf(domain), nowMs);
    });
  }

  readonly #limit = ({ handle }: Part): Reading => {
    const out = POWER_LIMIT.blank();
    return this.#card.ze.answer<number>('zesPowerGetLimits', [handle, out, null, null], () => {
      const { enabled, power } = POWER_LIMIT.decode(out);
      return enabled && power > 0 ? power / 1000 : 'unsupported';
    });
  };
}
