/** Joins the pieces of each row, which Ink gives from left to right and with no space between. */
export default class Output {
  readonly #rows: string[];

  constructor({ height }: { height: number }) {
    this.#rows = new Array<string>(height).fill('');
  }

  write(_x: number, y: number, text: string): void {
    text.split('\n').forEach((line, n) => {
      this.#rows[y + n] = (this.#rows[y + n] ?? '') + line;
    });
  }

  get(): { output: string; height: number } {
    return { output: this.#rows.join('\n'), height: this.#rows.length };
  }
}
