import koffi, { type TypeObject } from 'koffi';

/** A pointer that only the library looks behind. It is boxed, so it is never taken for a reason. */
export interface Handle {
  readonly address: bigint;
}

/** A 64-bit integer decodes as a bigint only where a number cannot hold it. */
type Decoded<Spec> = Spec extends 'uint64_t' | 'int64_t'
  ? number | bigint
  : Spec extends `char[${number}]`
    ? string
    : number;

/** A C struct, whose decoded type follows from its members. */
export class Struct<const Members extends Record<string, string>> {
  readonly name: string;
  readonly members: Members;
  readonly size: number;
  readonly #type: TypeObject;

  constructor(name: string, members: Members) {
    this.name = name;
    this.members = members;
    this.#type = koffi.struct(name, members);
    this.size = koffi.sizeof(this.#type);
  }

  offsetOf(member: keyof Members & string): number {
    return koffi.offsetof(this.#type, member);
  }

  /** Zeroed memory for one or more, with the first one's 32-bit inputs filled in. */
  alloc(inputs: Partial<Record<keyof Members, number>> = {}, count = 1): Buffer {
    const buffer = Buffer.alloc(this.size * count);
    for (const [member, value] of Object.entries(inputs)) {
      buffer.writeUInt32LE(value ?? 0, this.offsetOf(member));
    }
    return buffer;
  }

  decode(buffer: Buffer, index = 0) {
    type Value = { [Member in keyof Members]: Decoded<Members[Member]> };
    return koffi.decode(buffer, index * this.size, this.#type) as Value;
  }
}

export type ValueOf<S extends Struct<Record<string, string>>> = ReturnType<S['decode']>;

/** Drivers write all ones, which no number holds, for an amount that they do not know. */
export function decodeAmount(value: number | bigint): number | 'unsupported' {
  return typeof value === 'number' ? value : 'unsupported';
}

/** The text in a buffer, up to its terminator. */
export function textIn(buffer: Buffer): string {
  const end = buffer.indexOf(0);
  return buffer.toString('utf8', 0, end < 0 ? undefined : end);
}
