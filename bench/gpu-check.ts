// usage: npm run bench:gpu [-- [--program PATH_OF_GPMTOP] [CHECK...]]
// Checks gpmtop on an otherwise idle GPU 0, against loads of known work and against nvidia-smi.
import { parseArgs } from 'node:util';
import { checkActivity, type Gpmtop } from './gpu/activity.ts';
import { checkAgreement } from './gpu/agreement.ts';
import { checkJobSummary } from './gpu/job.ts';
import { buildLoads, outputOf } from './gpu/loads.ts';
import { checkShortKernels } from './gpu/short.ts';
import { checkWork } from './gpu/work.ts';

const { values, positionals } = parseArgs({
  options: { program: { type: 'string', default: 'bin/gpmtop' } },
  allowPositionals: true,
});
const { program } = values;
const gpmtop: Gpmtop = (...args) => outputOf(program, ...args);

const CHECKS: Record<string, (sms: number) => Promise<boolean>> = {
  activity: (sms) => checkActivity(gpmtop, sms),
  job: (sms) => checkJobSummary(program, sms),
  agreement: (sms) => checkAgreement(gpmtop, sms),
  short: () => checkShortKernels(program),
  work: () => checkWork(program),
};
const checks = (positionals.length > 0 ? positionals : Object.keys(CHECKS)).map((name) => {
  const check = CHECKS[name];
  if (check) return { name, check };
  console.error(`No check is named ${name}. They are: ${Object.keys(CHECKS).join(', ')}.`);
  return process.exit(2);
});

buildLoads();
console.log(
  await outputOf(
    'nvidia-smi',
    '-i',
    '0',
    '--query-gpu=name,driver_version',
    '--format=csv,noheader',
  ),
);
const sms = Number(/SM Count,\s+(\d+)/.exec(await gpmtop('details', '--gpu', '0'))?.[1]);
for (const { name, check } of checks) {
  if (await check(sms)) continue;
  console.error(`The ${name} check failed.`);
  process.exitCode = 1;
}
