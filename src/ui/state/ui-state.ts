import { clamp } from '../../base/numbers.ts';
import type { Job } from '../../history/jobs.ts';
import type { RangeRequest } from '../../insight/report/range.ts';
import type { Precision } from '../../model/cards.ts';
import type { Process } from '../../model/frame.ts';
import { findMetrics } from '../../model/metrics.ts';
import type { ProcessChoice } from '../../sources/select.ts';
import type { Config } from '../config.ts';
import type { FeedState } from '../feeds/feed.ts';
import type { Focus, Size } from '../layout.ts';

export const SPANS_MS = [1000, 10_000, 60_000];
export const RANGES_MS = [10, 30, 60, 120, 300, 900, 3600, 10_800, 21_600, 43_200, 86_400].map(
  (seconds) => 1000 * seconds,
);
export const SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGKILL'] as const;

export type TableName = 'hosts' | 'jobs';

export interface TableState {
  /** The chosen row's key, so that the choice follows its row as the list changes. */
  cursor?: string | undefined;
  /** The id of a column. */
  sort: string;
  isReversed: boolean;
  /** In the overview of several hosts, that of the hosts narrows the jobs too. */
  filter: string;
}

/** What has the keyboard. */
export type Mode =
  | { kind: 'panels' }
  | { kind: 'help' | 'explain'; row: number }
  | { kind: 'filter' }
  /** After a toggle, Enter only closes it. */
  | { kind: 'picker'; list: 'metrics' | 'charts'; query: string; row: number; hasToggled?: boolean }
  | { kind: 'process'; process: Process; host: string; row: number }
  | {
      kind: 'signal';
      processes: readonly Process[];
      signal: (typeof SIGNALS)[number];
      row: number;
      isSeen: boolean;
    };

export type ModeOf<Kind> = Mode & { kind: Kind };

/** The user's choices. */
export interface UiState {
  mode: Mode;
  focus: Focus;
  isZoomed: boolean;
  /** The time that the figures are means over. */
  spanMs: number;
  /** The time that the charts cover. Infinity is a whole recording. */
  rangeMs: number;
  precision: Precision | undefined;
  /** Of several hosts, the one that is open. With none, the screen is their overview. */
  openHost?: string | undefined;
  tables: Record<TableName, TableState>;
  /** The chosen GPU or slice. Until there is one, the screen is about the one in most trouble. */
  target?: string | undefined;
  /** The jobs that show their processes. */
  openJobs: readonly string[];
  event?: string | undefined;
  metrics: readonly string[];
  metricRow: number;
  charts: readonly string[];
  /** The one metric that has a lane for each GPU. */
  compared?: string | undefined;
  only: ProcessChoice;
  isReadonly: boolean;
  /** Shown until the next key. */
  message?: string | undefined;
}

export const DEFAULT_UI_STATE: UiState = {
  mode: { kind: 'panels' },
  focus: 'gpus',
  isZoomed: false,
  spanMs: 10_000,
  rangeMs: 60_000,
  precision: undefined,
  tables: {
    hosts: { sort: 'STATE', isReversed: false, filter: '' },
    jobs: { sort: 'GPU MEM', isReversed: false, filter: '' },
  },
  openJobs: [],
  metrics: [
    'SM_UTIL',
    'ANY_TENSOR_UTIL',
    'DRAM_BW_UTIL',
    'SM_OCCUPANCY',
    'FP32_UTIL',
    'FP16_UTIL',
    'FP64_UTIL',
    'INTEGER_UTIL',
    'PCIE_RX_PER_SEC',
    'PCIE_TX_PER_SEC',
    'NVLINK_TOTAL_RX_PER_SEC',
    'NVLINK_TOTAL_TX_PER_SEC',
  ],
  metricRow: 0,
  charts: ['SM_UTIL', 'SM_CLOCK', 'MEMORY_USED', 'POWER'],
  only: {},
  isReadonly: false,
};

/** Something to be done outside the view. The reducer names it, and `perform.ts` does it. */
export type Effect =
  | { type: 'quit' }
  | { type: 'toggle-pause' }
  | { type: 'change-pace'; direction: 1 | -1 }
  /** `point-at` pauses first. */
  | { type: 'step' | 'jump' | 'point-at'; byMs: number }
  | { type: 'save'; config: Config }
  | { type: 'save-report'; request: RangeRequest }
  | { type: 'sample-stacks'; jobs: readonly Job[] }
  | { type: 'signal'; processes: readonly Process[]; signal: NodeJS.Signals };

/** What a key does: the parts of the view that it changes, and any effect. */
export type Change = Partial<UiState> & { effect?: Effect };

export interface ScreenOptions extends ProcessChoice {
  metrics?: readonly { name: string }[];
  precision?: Precision | undefined;
  ascii?: boolean;
  readonly?: boolean;
  'no-mouse'?: boolean;
}

const ifAnyKnown = (names: readonly string[] | undefined) =>
  names?.length && findMetrics(names).length === 0 ? undefined : names;

/** Flags come before saved choices, and those before the defaults. */
export function initialUiState(
  flags: ScreenOptions,
  saved: Config & { message?: string },
  { hasWhole, hosts }: FeedState,
  notices: (string | undefined)[],
): UiState {
  const rangeMs = saved.rangeSeconds ? 1000 * saved.rangeSeconds : DEFAULT_UI_STATE.rangeMs;
  const { tables } = DEFAULT_UI_STATE;
  return {
    ...DEFAULT_UI_STATE,
    focus: hosts.length > 1 ? 'hosts' : 'gpus',
    metrics:
      flags.metrics?.map(({ name }) => name) ??
      ifAnyKnown(saved.metrics) ??
      DEFAULT_UI_STATE.metrics,
    charts: ifAnyKnown(saved.charts) ?? DEFAULT_UI_STATE.charts,
    tables: {
      ...tables,
      jobs: {
        sort: saved.sort ?? tables.jobs.sort,
        isReversed: saved.sortReversed ?? false,
        filter: '',
      },
    },
    rangeMs: hasWhole ? Infinity : clamp(rangeMs, Math.min(...RANGES_MS), Math.max(...RANGES_MS)),
    precision: flags.precision,
    only: { user: flags.user, pid: flags.pid },
    isReadonly: flags.readonly ?? false,
    message: [...notices, saved.message].filter(Boolean).join(' '),
  };
}

export const TO_PANELS = { mode: { kind: 'panels' } } as const;

/** All that the screen depends on. */
export interface State {
  feed: FeedState;
  ui: UiState;
  size: Size;
  /** The terminal's, once it has said. */
  background?: readonly number[];
}
