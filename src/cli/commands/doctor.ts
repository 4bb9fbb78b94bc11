import { Failure, UsageError } from '../../base/errors.ts';
import { sanitize } from '../../base/text.ts';
import {
  diagnoseDevice,
  diagnoseDrivers,
  diagnosePidNamespace,
  diagnoseVendors,
} from '../../insight/diagnosis.ts';
import type { Frame } from '../../model/frame.ts';
import { fail, note, ok, type Diagnosis } from '../../model/vendor.ts';
import { print } from '../../os/output.ts';
import { isInHostPidNamespace } from '../../os/proc.ts';
import { Sampler } from '../../sources/live/sampler.ts';
import { readFrames, TIMEOUT_MS } from '../../sources/source.ts';
import { dumpStacks, listPtracerVariables, PY_SPY_PROBLEMS } from '../../sources/stacks.ts';
import type { Flags } from '../flags.ts';
import { samplerOptions } from '../sources.ts';

type Section = [title: string, findings: Diagnosis[]];

/** Long enough to hold several refreshes of the counters. */
const WINDOW_MS = 500;

async function examineGpus(flags: Flags): Promise<Section[]> {
  const sampler = new Sampler({ ...samplerOptions(flags, WINDOW_MS), details: true });
  let first: Frame | undefined;
  try {
    for await (const frame of readFrames(sampler, {
      timeoutMs: TIMEOUT_MS,
      notify: () => undefined,
    })) {
      const described = (first ??= frame).devices;
      if (frame.durationMs === 0) continue;
      return [
        ['Drivers', [...diagnoseDrivers(described), ...diagnoseVendors(sampler)]],
        ...frame.devices.map((device): Section => [
          `GPU ${device.index}: ${device.name ?? 'unknown'}`,
          diagnoseDevice(device, described.find(({ index }) => index === device.index)?.details),
        ]),
      ];
    }
    return [];
  } catch (error) {
    if (!(error instanceof Failure) || error instanceof UsageError) throw error;
    return [['Drivers', [fail(error.message)]]];
  }
}

async function diagnoseStacks(): Promise<Diagnosis> {
  // py-spy is our child and not our ancestor, as it is no job's, so the same rules apply to us.
  const answer = await dumpStacks(process.pid);
  if (typeof answer !== 'string') return ok('py-spy: found, and may attach to your own jobs');
  if (answer === 'denied' && listPtracerVariables().length > 0)
    return note(
      "py-spy: may attach only under `gpmtop run`, to a Python that has gpmtop's wheel",
      'sudo sysctl kernel.yama.ptrace_scope=0',
    );
  const state = answer === 'missing' ? 'not found' : 'may not attach';
  return note(`py-spy: ${state}, so no line of Python is named`, PY_SPY_PROBLEMS[answer]);
}

function toLines([title, findings]: Section): string[] {
  return [
    findings.length > 0 ? title : `${title}: nothing to check`,
    ...findings.flatMap(({ level, text, remedy }) => [
      `  ${level.padEnd(4)}  ${text}`,
      ...(remedy ? [`        to fix: ${remedy}`] : []),
    ]),
  ];
}

export async function doctor(flags: Flags): Promise<number> {
  const host: Section = [
    'Host',
    [diagnosePidNamespace(isInHostPidNamespace()), await diagnoseStacks()],
  ];
  const sections = [...(await examineGpus(flags)), host];
  await print(
    sections
      .flatMap(toLines)
      .map((line) => `${sanitize(line)}\n`)
      .join(''),
  );
  return sections.some(([, findings]) => findings.some(({ level }) => level === 'fail')) ? 1 : 0;
}
