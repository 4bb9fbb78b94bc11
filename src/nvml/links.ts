// The health of PCIe and NVLink.
import { readFileSync } from 'node:fs';
import { sumBy } from '../base/numbers.ts';
import { MINUTE_MS } from '../base/units.ts';
import { isKnown, mapReading, valueOf, within, type Reading } from '../model/reading.ts';
import type { Handle } from '../os/ffi/struct.ts';
import { LINKS_EVERY_MS, once } from './cache.ts';
import { ARGUMENT } from './constants.ts';
import { readBusId } from './identity.ts';
import { readMigEnabled } from './mig.ts';
import { orOlder, type Nvml } from './nvml.ts';

/** Errors come with traffic, so a pause in it must not clear the fault. */
const HELD_MS = 10 * MINUTE_MS;

/** Tells a total of errors that is rising from one that is merely old. */
export class Rising {
  /** Unknown until there are two readings. */
  state: Reading<boolean> = 'not-collected';
  readonly #allowed: number;
  #readings: { atMs: number; total: number }[] = [];
  #untilMs = -Infinity;

  /** `allowed` is how many may come in a minute. */
  constructor(allowed: number) {
    this.#allowed = allowed;
  }

  update(total: Reading, nowMs: number): void {
    if (!isKnown(total)) {
      this.state = nowMs < this.#untilMs || total;
      return;
    }
    const last = this.#readings.at(-1);
    // A total that falls has been cleared.
    this.#readings = this.#readings.filter(
      (old) => old.total <= total && (old === last || nowMs - old.atMs <= 1.1 * MINUTE_MS),
    );
    const [first] = this.#readings;
    if (first) {
      const minutes = Math.max(1, (nowMs - first.atMs) / MINUTE_MS);
      if ((total - first.total) / minutes > this.#allowed) this.#untilMs = nowMs + HELD_MS;
    }
    this.#readings.push({ atMs: nowMs, total });
    this.state = last ? nowMs < this.#untilMs : 'not-collected';
  }
}

const REPLAYS_A_MINUTE = 8;
/** In slower states a card may turn lanes off to save power. */
const SLOWEST_WORKING_PSTATE = 2;
/** A hypervisor's imitation of a port claims 32. */
const MAX_LANES = 16;

/** The lanes of the port that a card hangs from. NVML's own maximum may be the card's alone. */
export function portLanes(busId: string | null, devices = '/sys/bus/pci/devices'): number {
  try {
    const lanes = Number(readFileSync(`${devices}/${busId}/../max_link_width`, 'utf8'));
    return lanes <= MAX_LANES ? lanes : 0;
  } catch {
    return 0;
  }
}

/** The health of a GPU's PCIe link. */
export class PcieLink {
  readonly #nvml: Nvml;
  readonly #device: Handle;
  readonly #readDesigned: () => Reading;
  readonly #rising = new Rising(REPLAYS_A_MINUTE);
  #replays: Reading = 'not-collected';
  #isNarrow: Reading<boolean> = 'not-collected';
  #widest = 0;
  #dueMs = -Infinity;

  constructor(nvml: Nvml, device: Handle, readPort = () => portLanes(readBusId(nvml, device))) {
    this.#nvml = nvml;
    this.#device = device;
    this.#readDesigned = once(() => {
      const own = nvml.uint('nvmlDeviceGetMaxPcieLinkWidth', device);
      return isKnown(own) ? Math.min(own, readPort()) : own;
    });
  }

  read(nowMs: number, pstate: Reading) {
    if (nowMs >= this.#dueMs) {
      this.#dueMs = nowMs + LINKS_EVERY_MS;
      this.#judgeWidth(pstate);
      this.#replays = this.#nvml.uint('nvmlDeviceGetPcieReplayCounter', this.#device);
      this.#rising.update(this.#replays, nowMs);
    }
    return { isNarrow: this.#isNarrow, isReplaying: this.#rising.state, replays: this.#replays };
  }

  /** While the card rests, what was found while it worked still holds. */
  #judgeWidth(pstate: Reading): void {
    const lanes = this.#nvml.uint('nvmlDeviceGetCurrPcieLinkWidth', this.#device);
    if (!isKnown(lanes)) {
      this.#isNarrow = lanes;
      return;
    }
    this.#widest = Math.max(this.#widest, lanes, valueOf(this.#readDesigned()) ?? 0);
    if (lanes === this.#widest) this.#isNarrow = false;
    else if (isKnown(pstate) && pstate <= SLOWEST_WORKING_PSTATE) this.#isNarrow = true;
  }
}

/** By a GPU's number of links: the most that any such GPU here has had up to an NVSwitch. */
export type SwitchedLinks = Map<number, number>;

interface Link {
  id: number;
  dueMs: number;
  isUp: Reading<boolean>;
  replays: Reading;
  recoveries: Reading;
}

const MAX_LINKS = 64;
/** Errors add up meanwhile, and a link that a steady load uses has not failed. */
const STEADY_EVERY_MS = 4 * LINKS_EVERY_MS;

function sumLinks(readings: Reading[]): Reading {
  const present = readings.filter((reading) => reading !== 'unsupported');
  if (present.length === 0) return 'unsupported';
  return present.find((one) => !isKnown(one)) ?? sumBy(present, (one) => valueOf(one) ?? 0);
}

/** The health of a GPU's NVLinks. They take turns to be read, so that no window waits for all. */
export class Nvlinks {
  readonly #nvml: Nvml;
  readonly #device: Handle;
  readonly #switched: SwitchedLinks;
  readonly #readCount: () => Reading;
  readonly #rising = { replays: new Rising(REPLAYS_A_MINUTE), recoveries: new Rising(0) };
  #links: Link[] | undefined;
  #mostUp = 0;
  #errors: Reading = 'not-collected';

  constructor(nvml: Nvml, device: Handle, switched: SwitchedLinks) {
    this.#nvml = nvml;
    this.#device = device;
    this.#switched = switched;
    this.#readCount = once(() =>
      within(
        nvml.field(device, ARGUMENT.NVML_FI_DEV_NVLINK_LINK_COUNT) || 'unsupported',
        1,
        MAX_LINKS,
      ),
    );
  }

  read(nowMs: number, isSteady = false) {
    const count = this.#readCount();
    if (!isKnown(count)) return { up: count, isDown: count, errors: count, isErring: count };
    const links = (this.#links ??= this.#open(count, nowMs));
    const due = links.filter(({ dueMs }) => nowMs >= dueMs);
    for (const link of due) this.#refresh(link, nowMs, isSteady ? STEADY_EVERY_MS : LINKS_EVERY_MS);
    if (due.some(({ id }) => id === count - 1)) this.#sumErrors(links, nowMs);

    const up = sumLinks(links.map(({ isUp }) => mapReading(isUp, Number)));
    this.#mostUp = Math.max(this.#mostUp, valueOf(up) ?? 0);
    const expected = Math.max(this.#mostUp, this.#switched.get(count) ?? 0);
    // MIG turns NVLink off.
    const isDown = mapReading(
      up,
      (up) => up < expected && readMigEnabled(this.#nvml, this.#device) !== true,
    );
    const { replays, recoveries } = this.#rising;
    const isErring = replays.state === true || recoveries.state;
    return { up, isDown, errors: this.#errors, isErring };
  }

  #open(count: number, nowMs: number): Link[] {
    const links = Array.from({ length: count }, (_, id): Link => ({
      id,
      dueMs: nowMs + (LINKS_EVERY_MS * (id + 1)) / count,
      isUp: this.#readState(id),
      replays: 'not-collected',
      recoveries: 'not-collected',
    }));
    const up = links.filter(({ isUp }) => isUp === true);
    const farEnd =
      up[0] && this.#nvml.uint('nvmlDeviceGetNvLinkRemoteDeviceType', this.#device, up[0].id);
    // Bridges may join only some links of some cards, but a switch serves every GPU alike.
    if (farEnd === ARGUMENT.NVML_NVLINK_DEVICE_TYPE_SWITCH)
      this.#switched.set(count, Math.max(up.length, this.#switched.get(count) ?? 0));
    return links;
  }

  /** Only the field tells a link that sleeps from one that is down. */
  #readState(id: number): Reading<boolean> {
    const state = orOlder(
      this.#nvml.field(this.#device, ARGUMENT.NVML_FI_DEV_NVLINK_GET_STATE, id),
      () => this.#nvml.uint('nvmlDeviceGetNvLinkState', this.#device, id),
    );
    return mapReading(state, (value) => value !== ARGUMENT.NVML_NVLINK_STATE_INACTIVE);
  }

  #refresh(link: Link, nowMs: number, everyMs: number): void {
    const field = (id: number) => this.#nvml.field(this.#device, id, link.id);
    // Blackwell has counters of its own.
    const counter = (blackwell: number, older: number) =>
      orOlder(field(older), () => field(blackwell));
    link.dueMs += everyMs * (1 + Math.floor((nowMs - link.dueMs) / everyMs));
    link.isUp = this.#readState(link.id);
    if (link.isUp !== true) {
      // Its last counts stay in the totals, which must not fall and then rise again.
      link.replays = valueOf(link.replays) ?? 'unsupported';
      link.recoveries = valueOf(link.recoveries) ?? 'unsupported';
      return;
    }
    link.replays = counter(
      ARGUMENT.NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS,
      ARGUMENT.NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY,
    );
    link.recoveries = counter(
      ARGUMENT.NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS,
      ARGUMENT.NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY,
    );
  }

  #sumErrors(links: Link[], nowMs: number): void {
    const totals = (['replays', 'recoveries'] as const).map((kind) => {
      const total = sumLinks(links.map((link) => link[kind]));
      this.#rising[kind].update(total, nowMs);
      return total;
    });
    this.#errors = sumLinks(totals);
  }
}
