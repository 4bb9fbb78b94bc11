import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import koffi from 'koffi';
import { expect, test } from 'vitest';
import { ZE } from '../../src/levelzero/constants.ts';
import { FUNCTIONS } from '../../src/levelzero/level-zero.ts';
import * as structs from '../../src/levelzero/structs.ts';
import type { AnyLayout } from '../../src/levelzero/structs.ts';
import { scratchFolder } from '../support/gpmtop.ts';

const INCLUDE = '#include <level_zero/zes_api.h>\n';
/** These came after Debian 12's headers. The tests through conda-forge's loader call them. */
const NEWER = ['zesInit', 'zesDriverGet', 'zesDeviceGet'];

/** Has the C compiler work out each expression from the real headers. */
function evaluate(expressions: string[]): Record<string, number> {
  const program = join(scratchFolder(), 'evaluate');
  const prints = expressions.map((expression) => `printf("%ld\\n", (long)(${expression}));`);
  writeFileSync(`${program}.c`, `${INCLUDE}#include <stdio.h>\nint main() {${prints.join('\n')}}`);
  execFileSync('cc', ['-o', program, `${program}.c`]);
  const values = execFileSync(program, { encoding: 'utf8' }).split('\n');
  return Object.fromEntries(expressions.map((expression, n) => [expression, Number(values[n])]));
}

test('every struct has the size, the offsets and the tag that the headers give it', () => {
  const ours: Record<string, number> = {};
  for (const layout of Object.values<AnyLayout>(structs).filter(({ members }) => members)) {
    const { name, members, size, stype } = layout;
    ours[`sizeof(${name})`] = size;
    for (const [member, type] of Object.entries(members)) {
      ours[`offsetof(${name}, ${member})`] = layout.offsetOf(member);
      ours[`sizeof(((${name} *)0)->${member})`] = koffi.sizeof(type);
    }
    if (stype) ours[name.replace(/_(.*)_t$/, '_STRUCTURE_TYPE_$1').toUpperCase()] = stype;
  }
  expect(ours).toEqual(evaluate(Object.keys(ours)));
});

test("every constant has the headers' value", () => {
  expect(ZE).toEqual(evaluate(Object.keys(ZE)));
});

test('every function takes pointers and numbers where the headers have them', () => {
  const headers = ['ze_api.h', 'zes_api.h']
    .map((name) => readFileSync(`/usr/include/level_zero/${name}`, 'utf8'))
    .join('')
    .replace(/\/\/.*/g, '');
  for (const [name, parameters] of Object.entries(FUNCTIONS)) {
    if (NEWER.includes(name)) continue;
    const declared = new RegExp(`^${name}\\(([^)]*)\\)`, 'm').exec(headers)?.[1]?.split(',');
    const types = declared?.map((one) => (/\*|_handle_t/.test(one) ? 'void *' : 'uint32_t'));
    expect(parameters, name).toBe(types?.join(', '));
  }
});
