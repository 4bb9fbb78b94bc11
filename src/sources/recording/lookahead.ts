/** A stream of bytes that can be looked at before they are taken. */
export class Lookahead {
  readonly #chunks: AsyncIterator<Buffer>;
  #ahead: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncIterable<Buffer>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** At least this many of the next bytes, or all that are left. */
  async peek(length: number): Promise<Buffer> {
    const parts = [this.#ahead];
    for (let have = this.#ahead.length; have < length;) {
      const next = await this.#chunks.next();
      if (next.done) break;
      parts.push(next.value);
      have += next.value.length;
    }
    if (parts.length > 1) this.#ahead = Buffer.concat(parts);
    return this.#ahead;
  }

  /** Takes bytes that have been looked at. */
  take(length: number): Buffer {
    const taken = this.#ahead.subarray(0, length);
    this.#ahead = this.#ahead.subarray(length);
    return taken;
  }

  async *rest(): AsyncGenerator<Buffer> {
    while ((await this.peek(1)).length > 0) yield this.take(Infinity);
  }
}
