import { ASLEEP_MHZ } from './step.ts';

/** One latch, as the scale sees it. */
interface Latch {
  /** In the meter's units. */
  cycles: number;
  /** The clock reading that goes with it. */
  readingMhz: number;
  /** Its work was too light to pull the clock under the reading. */
  isCool: boolean;
}

/** A cool card runs at its reading, or up to this much faster. */
const COOL_EXCESS = 1.01;
/** No still clock runs further above its reading than this. */
const MAX_EXCESS = 1.02;
/** A clock is still after so many latches at one reading, each this near the one before. */
const STILL = { latches: 3, within: 0.003 };
/** A still clock that is further than this under its reading shows that the scale is wrong. */
const MISCALED = 1.25;
/** What is left of a latch's weight, one latch later: in the long mean, and in the recent one. */
const FADE = { long: 0.998, recent: 0.9 };

/** MHz of reading for each unit of cycles, over latches that fade. */
class FadingRatio {
  readonly #fade: number;
  #mhz = 0;
  #cycles = 0;

  constructor(fade: number) {
    this.#fade = fade;
  }

  add({ cycles, readingMhz }: Latch): void {
    this.#mhz = this.#fade * this.#mhz + readingMhz;
    this.#cycles = this.#fade * this.#cycles + cycles;
  }

  get value(): number {
    return this.#mhz / this.#cycles || 1;
  }
}

/**
 * The factor from the meter's cycles to MHz.
 *
 * Under load a reading can stand still and yet be 10% high, so it only bounds the factor from
 * above. A cool card's reading fixes it, and from then on no busy reading can raise it.
 */
export class Scale {
  mhzPerCycle = 1;
  isTrusted = false;
  readonly #isSlice: boolean;
  readonly #recent = new FadingRatio(FADE.recent);
  #long = new FadingRatio(FADE.long);
  #ceiling = Infinity;
  /** The last latch of each kind, and how many like it came in a row. */
  readonly #streaks = new Map<boolean, { last: Latch; count: number }>();

  /** An idle slice shares its clock with others, which may be hot, and hidden by a container. */
  constructor(isSlice: boolean) {
    this.#isSlice = isSlice;
  }

  /** The likely cycles of a latch that was not measured. A load stays as far under its reading. */
  guess(readingMhz: number, isCool: boolean): number {
    return readingMhz / (isCool ? this.mhzPerCycle : this.#recent.value);
  }

  canTrust({ readingMhz, isCool }: Omit<Latch, 'cycles'>): boolean {
    return isCool && (!this.#isSlice || readingMhz < ASLEEP_MHZ);
  }

  update(latch: Latch): void {
    const { last, count = 0 } = this.#streaks.get(latch.isCool) ?? {};
    const isSame =
      latch.readingMhz === last?.readingMhz &&
      Math.abs(latch.cycles / last.cycles - 1) < STILL.within;
    this.#streaks.set(latch.isCool, { last: latch, count: isSame ? count + 1 : 1 });
    // A job's first cool latches come between its first kernels, so hot ones do not end their row.
    if (latch.isCool) this.#streaks.delete(false);
    if (isSame && count + 1 >= STILL.latches) this.#fit(latch);
    this.#recent.add(latch);
    this.#long.add(latch);
    this.mhzPerCycle = Math.min(
      this.#ceiling,
      this.isTrusted ? this.mhzPerCycle : this.#long.value,
    );
  }

  /** For when the cycles to come may not be in the units of those before. */
  forget(): void {
    this.isTrusted = false;
    this.#ceiling = Infinity;
    this.#long = new FadingRatio(FADE.long);
  }

  /** Keeps a trusted factor for as long as the still clocks agree with it. */
  #fit(latch: Latch): void {
    const implied = latch.readingMhz / latch.cycles;
    if (implied > MISCALED * this.mhzPerCycle) this.forget();
    if (this.canTrust(latch)) {
      const excess = this.mhzPerCycle / implied;
      const holds = this.isTrusted && excess >= 1 && excess < COOL_EXCESS;
      this.#ceiling = this.mhzPerCycle = holds ? this.mhzPerCycle : implied;
      this.isTrusted = true;
    } else {
      this.#ceiling = Math.min(this.#ceiling, implied * (latch.isCool ? COOL_EXCESS : MAX_EXCESS));
    }
  }
}
