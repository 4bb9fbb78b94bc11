import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { StreamWriter } from '../../../src/cli/stream-writer.ts';
import { gzipMember } from '../../../src/os/gzip.ts';
import { frameLine } from '../../../src/outputs/text/jsonl.ts';
import { frameWith } from '../../support/frames.ts';
import { scratchFolder } from '../../support/gpmtop.ts';

const [A, B, C] = [1, 2, 3].map((n) => frameLine(frameWith([], n)));
const folder = scratchFolder();

async function written(name: string, before?: Buffer | string, flags = {}) {
  const output = join(folder, name);
  // The writer before this one still has its lock on the old file.
  rmSync(output, { force: true });
  if (before) writeFileSync(output, before);
  const writer = new StreamWriter({ output, append: before && true, ...flags }, { isLive: false });
  await writer.open();
  await writer.write(JSON.parse(C));
  return readFileSync(output);
}

beforeAll(() => {
  vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  // Each writer cleans up at exit.
  process.setMaxListeners(0);
});

it("takes the format from a file's name, unless one is given", async () => {
  for (const name of ['a.jsonl', 'a.JSONL', 'a.ndjson', 'a.json'])
    expect(String(await written(name))).toBe(C);
  expect(String(gunzipSync(await written('a.jsonl.gz')))).toBe(C);
  for (const name of ['a.csv.gz', 'a.gz'])
    expect(String(gunzipSync(await written(name)))).toMatch(/^timestamp,/);
  expect(String(await written('a.jsonl', undefined, { format: 'csv' }))).toMatch(/^timestamp,/);
});

describe('appending to a gzip file', () => {
  const appended = async (...before: Buffer[]) =>
    String(gunzipSync(await written('b.jsonl.gz', Buffer.concat(before))));

  it('fixes a write that was torn at any byte, with or without NULs after it', async () => {
    const torn = gzipMember(B);
    // The last bytes of a member are NULs anyway.
    for (let length = 0; length < torn.length - 3; length++) {
      for (const nuls of [0, 500]) {
        const rest = [torn.subarray(0, length), Buffer.alloc(nuls)];
        expect(await appended(gzipMember(A), ...rest)).toBe(A + C);
        if (length > 1) expect(await appended(...rest)).toBe(C);
      }
    }
    expect(await appended(gzipMember(A), Buffer.alloc(3 * 2 ** 20))).toBe(A + C);
  });

  it("continues another program's, and ends its last line", async () => {
    expect(await appended(gzipSync(A + B.trimEnd()))).toBe(A + B + C);
    expect(await appended(gzipMember(A), gzipSync(B), Buffer.alloc(9))).toBe(A + B + C);
  });

  it("leaves another program's alone if it is cut off, or of another format", async () => {
    const cut = gzipSync(A + B).subarray(0, -12);
    await expect(appended(cut)).rejects.toThrow(/cannot append .* write to a new file/);
    expect(readFileSync(join(folder, 'b.jsonl.gz'))).toEqual(cut);
    await expect(appended(gzipMember('timestamp,device_id,device_name\n'))).rejects.toThrow(
      'not a jsonl log',
    );
  });

  it('goes by the content, since the first release wrote plain text under any name', async () => {
    expect(String(await written('c.jsonl.gz', A))).toBe(A + C);
  });
});
