import { errorText } from '../../base/errors.ts';
import { memoize, memoizeEach } from '../../base/memoize.ts';
import { clamp } from '../../base/numbers.ts';
import { DAY_MS, formatDuration, formatSeconds } from '../../base/units.ts';
import type { Job } from '../../history/jobs.ts';
import { TICK_MS } from '../../history/series.ts';
import { HELD } from '../../history/states.ts';
import { HALF_HOUR, ONE_DAY } from '../../history/tiers.ts';
import { Timeline } from '../../history/timeline.ts';
import type { Frame } from '../../model/frame.ts';
import { sensorsFor, type Metric } from '../../model/metrics.ts';
import { LEAN_INTERVAL_MS, type FrameSource } from '../../sources/source.ts';
import { StackSampler } from '../../sources/stacks.ts';
import { Feed, stepThrough, toHost, type FeedState, type Host } from './feed.ts';
import { StoredPast } from './stored-past.ts';

const INTERVALS_MS = [200, 500, 1000, 2000, 5000, 10_000];

/** Of more hosts than this, only the one that is open is followed in full. */
const MAX_FOLLOWED = 4;
/** The others' frames share a repaint, which comes less often the more there are to draw. */
const chooseBatchMs = (hosts: number) => clamp(20 * hosts, 500, LEAN_INTERVAL_MS);

const REACH_COLUMNS = 100;

/** How far back from its end a host can be shown: to where its timeline begins, or has forgotten. */
const measureReach = memoizeEach(({ timeline, frame, endMs }: Host) => {
  const [device] = frame?.devices ?? [];
  const kept = device
    ? timeline.query({ device }, HELD, { fromMs: 0, toMs: endMs }, REACH_COLUMNS)
    : [];
  const forgotten = Math.max(
    0,
    kept.findIndex(({ weight }) => weight > 0),
  );
  return Math.max(0, endMs * (1 - forgotten / REACH_COLUMNS) - TICK_MS);
});

/** The same hosts for the same moment, so that a key in a pause measures nothing again. */
const moveBack = memoize((hosts: readonly Host[], backMs: number) =>
  hosts.map((host) => ({ ...host, atMs: host.endMs - Math.min(backMs, measureReach(host)) })),
);

interface Pause {
  hosts: Host[];
  backMs: number;
  /** That moment as the store has it, where it lies before the view was opened. */
  stored?: Host[] | undefined;
}

/** So much of the stored past is read for the first screen, and then a day of it. */
const FIRST_PAST_MS = 600_000;
/** The earliest moment that is shown has this much before it. No stored window is longer at full detail. */
const MIN_SHOWN_MS = 10_000;

/** Follows this machine, whose name is empty, or several others. */
export class LiveFeed extends Feed {
  readonly #sources: ReadonlyMap<string, FrameSource>;
  #hosts: Host[];
  #intervalMs: number;
  /** The hosts as they were when paused, and how far before that the view has moved. */
  #pause: Pause | undefined;
  #past: StoredPast | undefined;
  /** The frames so far, while the stored past that goes before them is being read. */
  #early: Frame[] | undefined;
  /** The Unix time of the first of them. */
  #liveFromMs = Infinity;
  #pastStartMs: number | undefined;
  #isSeeking = false;
  #watched: string | undefined;
  #batch: NodeJS.Timeout | undefined;
  #stacks: StackSampler | undefined;

  constructor(sources: ReadonlyMap<string, FrameSource>, intervalMs: number) {
    super();
    this.#sources = sources;
    this.#intervalMs = intervalMs;
    this.#hosts = [...sources.keys()].map((name) => toHost(name, new Timeline()));
    this.#early = sources.has('') ? [] : undefined;
    this.watch(undefined);
  }

  get state(): FeedState {
    const minMs = this.#isFollowed(this.#watched) ? 0 : LEAN_INTERVAL_MS;
    const pace = `every ${formatSeconds(Math.max(minMs, this.#intervalMs))}`;
    const isLocal = this.#sources.has('');
    const isRecorded = isLocal ? (this.#past?.isRecording ?? false) : undefined;
    if (!this.#pause)
      return { hosts: this.#hosts, isPaused: false, pace, canSignal: isLocal, isRecorded };

    const { hosts, backMs, stored } = this.#pause;
    return {
      hosts: stored ?? moveBack(hosts, backMs),
      isPaused: true,
      pace,
      canSignal: false,
      banner: {
        badge: 'PAUSED',
        title: '',
        place: backMs > 0 ? `${formatDuration(backMs + 500)} back` : '',
        share: 1 - backMs / (this.#reachMs() || 1),
      },
    };
  }

  /** Resolves once there is something to show, and rejects if there never will be. */
  start(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.once('change', resolve).on('error', reject);
      [...this.#sources.values()].forEach((source, n) => {
        this.#follow(source, n).catch((error: unknown) => this.emit('error', error));
      });
    });
  }

  /** Puts this machine's stored past before its frames. Call it once, after `start`. */
  async addPast(): Promise<void> {
    const [first] = this.#early ?? [];
    const notify = (message: string) => this.emit('notice', message);
    try {
      const isShown = (index: number) => first?.devices.some((gpu) => gpu.index === index) ?? false;
      this.#past = first && (await StoredPast.open(isShown, notify));
      [this.#liveFromMs, this.#pastStartMs] = [
        first?.endTimeMs ?? Infinity,
        this.#past?.findStartMs(),
      ];
      for (const lengthMs of [FIRST_PAST_MS, DAY_MS]) {
        const timeline = await this.#past?.read(lengthMs, this.#liveFromMs);
        if (!timeline?.frame) continue;
        for (const frame of this.#early ?? []) timeline.add(frame);
        this.#hosts = this.#hosts.map((host) => ({ ...host, ...toHost(host.name, timeline) }));
        this.#notify();
      }
    } catch (error) {
      notify(`The history could not be read: ${errorText(error)}`);
    }
    this.#early = undefined;
  }

  togglePause(): void {
    this.#pause = this.#pause ? undefined : { hosts: this.#hosts, backMs: 0 };
    this.emit('change');
  }

  step(columnMs: number): void {
    this.jump(columnMs);
  }

  jump(byMs: number): void {
    if (!this.#pause && byMs < 0) this.togglePause();
    if (!this.#pause) return;
    this.#pause.backMs = clamp(this.#pause.backMs - byMs, 0, this.#reachMs());
    this.emit('change');
    if (!this.#isSeeking)
      this.#seek().catch((error: unknown) => this.emit('notice', errorText(error)));
  }

  changePace(direction: 1 | -1): void {
    this.#intervalMs = stepThrough(INTERVALS_MS, this.#intervalMs, direction > 0 ? -1 : 1);
    for (const source of this.#sources.values()) source.setInterval(this.#intervalMs);
    this.emit('change');
  }

  override want(metrics: readonly Metric[]): void {
    const { sensors = [] } = sensorsFor(metrics);
    for (const source of this.#sources.values()) source.setSensors(sensors);
  }

  override watch(watched: string | undefined): void {
    this.#watched = watched;
    for (const { name, timeline } of this.#hosts) {
      this.#sources.get(name)?.setDetail?.(this.#isFollowed(name));
      timeline.retier(this.#isFollowed(name) ? ONE_DAY : HALF_HOUR);
    }
    this.#notify();
  }

  override sampleStacks(jobs: readonly Job[]): void {
    const tracker = this.#hosts[0]?.timeline.jobs;
    this.#stacks?.stop();
    this.#stacks = new StackSampler((process) =>
      jobs.some((job) => job === tracker?.getJob(process)),
    );
  }

  stop(): void {
    this.#stacks?.stop();
    clearTimeout(this.#batch);
    for (const source of this.#sources.values()) source.stop();
  }

  #isFollowed(name: string | undefined): boolean {
    return this.#hosts.length <= MAX_FOLLOWED || (name !== undefined && name === this.#watched);
  }

  readonly #notify = (): void => {
    clearTimeout(this.#batch);
    this.#batch = undefined;
    if (!this.#pause) this.emit('change');
  };

  #addStacks(frame: Frame): void {
    this.#stacks?.addTo(frame);
    const problem = this.#stacks?.problem;
    if (!problem) return;
    this.#stacks = undefined;
    this.emit('notice', `To see the line of Python: ${problem}`);
  }

  #reachMs(): number {
    const hosts = this.#pause?.hosts ?? [];
    const storedMs =
      (hosts[0]?.frame?.endTimeMs ?? NaN) - (this.#pastStartMs ?? NaN) - MIN_SHOWN_MS;
    return Math.max(storedMs || 0, 0, ...hosts.map((host) => measureReach(host)));
  }

  /** The timeline has the stored past only coarsely, and only a day of it, so a moment in it is read anew. */
  async #seek(): Promise<void> {
    const past = this.#past;
    this.#isSeeking = true;
    try {
      for (let shownMs = NaN, pause; (pause = this.#pause) && pause.backMs !== shownMs;) {
        const [host] = pause.hosts;
        if (!past || !host?.frame) return;
        shownMs = pause.backMs;
        const isInTimeline = shownMs <= measureReach(host);
        const atMs = isInTimeline
          ? host.timeline.wallTimeAt(host.endMs - shownMs)
          : host.frame.endTimeMs - shownMs;
        const timeline = atMs < this.#liveFromMs ? await past.readMoment(atMs) : undefined;
        const whole = isInTimeline
          ? { timeline: host.timeline, lengthMs: host.endMs }
          : await past.readWhole();
        const isCovered = timeline?.frame && timeline.timeAt(atMs) - timeline.endMs <= MIN_SHOWN_MS;
        // Only a timeline that goes on after a gap can show that there is one.
        const shown = isCovered ? timeline : isInTimeline ? undefined : whole?.timeline;
        pause.stored = shown && [
          { ...toHost('', shown), atMs: Math.min(shown.timeAt(atMs), shown.endMs), whole },
        ];
        this.emit('change');
      }
    } finally {
      this.#isSeeking = false;
    }
  }

  async #follow(source: FrameSource, n: number): Promise<void> {
    for await (const event of source.events()) {
      const host = this.#hosts[n];
      if (!host || ('trouble' in event && event.trouble === host.trouble)) continue;
      if ('frame' in event) {
        this.#addStacks(event.frame);
        host.timeline.add(event.frame);
        this.#early?.push(event.frame);
      }
      const changed =
        'frame' in event
          ? { warnings: event.warnings, ...toHost(host.name, host.timeline) }
          : { ...host, trouble: event.trouble };
      this.#hosts = this.#hosts.with(n, changed);
      if (this.#isFollowed(host.name)) this.#notify();
      else this.#batch ??= setTimeout(this.#notify, chooseBatchMs(this.#hosts.length));
    }
  }
}
