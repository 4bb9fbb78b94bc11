import { lineWidth, queryColumns } from './line.ts';
import measureText, { forgetUnusedTexts } from './measure-text.ts';

type Clip = Partial<Record<'x1' | 'x2' | 'y1' | 'y2', number>>;
type Transformer = (line: string, index: number) => string;

/** A line that was written at `x`, and the columns of the screen in which it still shows. */
interface Piece {
  text: string;
  x: number;
  width: number;
  from: number;
  to: number;
}

/** A row's pieces, from left to right, with one more on top. */
function withPiece(row: Piece[], piece: Piece): Piece[] {
  const { from, to } = piece;
  if ((row.at(-1)?.to ?? 0) <= from) return [...row, piece];
  return [
    ...row.filter((old) => old.from < from).map((old) => ({ ...old, to: Math.min(old.to, from) })),
    piece,
    ...row.filter((old) => old.to > to).map((old) => ({ ...old, from: Math.max(old.from, to) })),
  ];
}

const clipPiece = ({ text, x, width, from, to }: Piece) =>
  to - from === width ? text : queryColumns(text, from - x, to - x);

/** Composes a screen from whole lines, where Ink's own works a cell at a time. */
export default class Output {
  readonly #width: number;
  readonly #rows: Piece[][];
  readonly #clips: Clip[] = [];

  constructor({ width, height }: { width: number; height: number }) {
    this.#width = width;
    this.#rows = new Array<Piece[]>(height).fill([]);
  }

  clip(clip: Clip): void {
    this.#clips.push(clip);
  }

  unclip(): void {
    this.#clips.pop();
  }

  write(x: number, y: number, block: string, options: { transformers: Transformer[] }): void {
    // As in Ink, the innermost clip alone counts, and comes before any transform.
    const {
      x1 = -Infinity,
      x2 = Infinity,
      y1 = -Infinity,
      y2 = Infinity,
    } = this.#clips.at(-1) ?? {};
    const [left, top] = [Math.max(x, x1), Math.max(y, y1)];
    const lines = measureText(block).lines.slice(top - y, Math.max(0, y2 - y));
    lines.forEach((line, n) => {
      const isCut = left > x || x + line.width > x2;
      const cut = isCut ? queryColumns(line.text, left - x, x2 - x) : line.text;
      const text = options.transformers.reduce((before, transform) => transform(before, n), cut);
      const width = text === line.text ? line.width : lineWidth(text);
      const [from, to] = [Math.max(0, left), Math.min(this.#width, left + width)];
      const row = this.#rows[top + n];
      if (row && from < to)
        this.#rows[top + n] = withPiece(row, { text, x: left, width, from, to });
    });
  }

  /** Each row is padded to the full width, which is how the canvas knows to clear its end. */
  get(): { output: string; height: number } {
    forgetUnusedTexts();
    const rows = this.#rows.map((row) => {
      let [line, end] = ['', 0];
      for (const piece of row) {
        line += ' '.repeat(piece.from - end) + clipPiece(piece);
        end = piece.to;
      }
      return line + ' '.repeat(this.#width - end);
    });
    return { output: rows.join('\n'), height: rows.length };
  }
}
