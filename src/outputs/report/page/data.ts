/** What a report's page is given to draw. Times are in seconds from the start of the run. */
export interface PageData {
  stepS: number;
  columns: number;
  /** Where the axis can show the time of day. */
  clock: { startS: number; zone: string } | null;
  charts: Chart[];
  /** Intervals to shade in every chart. */
  shades: { fromS: number; toS: number }[];
  /** The phases that the job named. */
  marks: { fromS: number; toS: number; name: string }[];
}

export interface Chart {
  title: string;
  unit: string;
  /** The top of its axis, where it has one. */
  top: number | null;
  lines: Line[];
}

/** A value for each column, or null for a gap. */
export type Values = (number | null)[];

export interface Line {
  label: string;
  /** Its number in the page's palette. */
  color: number;
  mean: Values;
  /** What each column counts for, where that is not its time. */
  weights?: Values;
  range?: { min: Values; max: Values };
}
