import { Schedule } from '../../base/schedule.ts';
import type { Frame } from '../../model/frame.ts';
import type { Trouble } from '../source.ts';
import type { Channel } from './channel.ts';
import type { Channels } from './channels.ts';
import type { Pace, Timing } from './pace.ts';
import type { Roster } from './roster.ts';

const now = () => performance.now();

/** Ends every vendor's window at one moment, so that their figures can share a frame. */
export class Rounds implements Pace {
  readonly #channels: Channels;
  readonly #roster: Roster;
  readonly #timing: Timing;
  #schedule: Schedule | undefined;

  constructor(channels: Channels, roster: Roster, timing: Timing) {
    this.#channels = channels;
    this.#roster = roster;
    this.#timing = { ...timing };
  }

  setInterval(intervalMs: number): void {
    this.#timing.intervalMs = intervalMs;
    this.#schedule?.setInterval(intervalMs);
    this.#channels.wake();
  }

  async *events(first: Frame): AsyncGenerator<Frame | Trouble> {
    yield first;
    let sequence = 0;
    for await (const round of this.#rounds()) {
      // Whatever is not a frame is a gap, and uses up a number too.
      sequence++;
      const event = Array.isArray(round) ? this.#roster.merged(round, sequence) : round;
      if (event) yield event;
    }
  }

  /** For each window, the vendors that ended it; and their troubles while none can. */
  async *#rounds(): AsyncGenerator<Channel[] | Trouble> {
    const [channels, timing] = [this.#channels, this.#timing];
    const schedule = new Schedule(now(), timing.firstWindowMs ?? timing.intervalMs);
    schedule.tick([], now);
    this.#schedule = schedule;
    // They started at different times, so what each has gathered so far is dropped.
    await this.#endWindows();
    while (channels.open.length > 0) {
      // A sampler that comes out of a hang answers this, and so shows that it is back.
      for (const channel of channels.open) {
        if (channel.trouble && channel.frame) channel.askToEndWindow();
      }
      await channels.change(schedule.nextMs);
      if (schedule.tick([], now)) {
        schedule.setInterval(timing.intervalMs);
        yield await this.#endWindows();
      }
      const { trouble } = channels;
      if (trouble && channels.healthy.length === 0) yield trouble;
    }
  }

  async #endWindows(): Promise<Channel[]> {
    let asked = this.#channels.healthy;
    for (const channel of asked) channel.askToEndWindow();
    while (asked.some(({ isAsked }) => isAsked)) {
      await this.#channels.change();
      asked = asked.filter(({ isHealthy }) => isHealthy);
    }
    return asked.filter(({ isAfterGap }) => !isAfterGap);
  }
}
