import type { CollectOptions } from '../../model/driver.ts';
import type { Frame } from '../../model/frame.ts';
import { METRICS, sensorsFor } from '../../model/metrics.ts';
import { CSV_HEADER, csvCollectOptions, csvNotes, csvRows } from './csv.ts';
import { forStorage, frameLine, roundedFrameLine } from './jsonl.ts';
import { smitoolBanner, smitoolLines } from './smitool.ts';
import { stateNotes, type Choice } from './table.ts';
import { WIDE_OPENING, wideCollectOptions, wideHeader, wideNotes, wideRows } from './wide.ts';

/** A way to write a run of frames. */
export interface StreamFormat {
  lines: (frame: Frame, choice: Choice) => string;
  /** In their place, in a compressed file. */
  linesToCompress?: (frame: Frame, choice: Choice) => string;
  /** The flags that make no difference to it, and so are refused. */
  ignores: readonly ('metrics' | 'precision' | 'user' | 'pid' | 'full-commands')[];
  /** What the drivers must read for it. */
  collect(choice: Choice): CollectOptions;
  header?: string;
  /** In its place, where the columns differ from log to log. */
  headerFor?: (first: Frame, choice: Choice) => string;
  /** How a file of this format begins, so that nothing is appended to one of another. */
  opening: RegExp;
  /** Goes to stderr, and needs the devices' details. */
  banner?: (frame: Frame) => string;
  intervalMs?: number;
  /** Why a frame has fewer lines than it might. */
  notes?: (frame: Frame, choice: Choice) => string[];
}

export const STREAM_FORMATS = {
  csv: {
    lines: csvRows,
    header: CSV_HEADER,
    opening: /^"?timestamp"?,"?device_id(?!.*,"?host\b)/,
    ignores: ['user', 'pid', 'full-commands'],
    collect: csvCollectOptions,
    notes: csvNotes,
  },
  jsonl: {
    lines: (frame, choice) => frameLine(forStorage(frame, choice)),
    linesToCompress: (frame, choice) => roundedFrameLine(forStorage(frame, choice)),
    ignores: ['metrics'],
    collect: () => sensorsFor(METRICS),
    opening: /^\{"gpmtopFrame"/,
  },
  wide: {
    lines: wideRows,
    opening: WIDE_OPENING,
    headerFor: wideHeader,
    ignores: ['user', 'pid', 'full-commands'],
    collect: wideCollectOptions,
    notes: wideNotes,
  },
  smitool: {
    lines: smitoolLines,
    opening: /^\{\s*"index":\s*\d+,\s*"utilization\.gpu"/,
    ignores: ['metrics', 'precision', 'user', 'pid', 'full-commands'],
    collect: () => ({ details: true }),
    banner: smitoolBanner,
    notes: stateNotes,
    intervalMs: 500,
  },
} satisfies Record<string, StreamFormat>;

/** For other hosts. The usual columns keep their places, and a name from `--host` needs no quoting. */
export const HOST_FORMATS = {
  csv: {
    ...STREAM_FORMATS.csv,
    lines: (frame, choice) => csvRows(frame, choice, `,${frame.host}`),
    header: CSV_HEADER.replace('\n', ',host\n'),
    opening: /^"?timestamp"?,"?device_id.*,"?host\b/,
    notes: (frame, choice) => csvNotes(frame, choice).map((note) => `${frame.host}: ${note}`),
  },
  jsonl: STREAM_FORMATS.jsonl,
  wide: {
    ...STREAM_FORMATS.wide,
    notes: (frame) => wideNotes(frame).map((note) => `${frame.host}: ${note}`),
  },
} satisfies Record<string, StreamFormat>;
