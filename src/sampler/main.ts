// The only process that calls a driver, because a call may hang or crash.
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { Failure, MissingLibraryError } from '../base/errors.ts';
import {
  REPORT_FD,
  SAMPLER_TITLE,
  type Control,
  type Report,
  type Settings,
} from '../model/sampler-protocol.ts';
import { followParent } from '../os/libc.ts';
import { prepareProcess } from '../os/node-process.ts';
import { tuneForLightWork } from '../os/v8-tuning.ts';
import { vendorNamed } from '../vendors.ts';
import { ActivityReader } from './host/activity.ts';
import { Poller } from './poller.ts';
import { deferredSource } from './sleep-gate.ts';

/** Blocks while the parent does not read, so a slow reader cannot grow our memory. */
function send(report?: Report): void {
  writeFileSync(REPORT_FD, report ? `${JSON.stringify(report)}\n` : '\n');
}

function startOver(why: 'second-try' | 'woken'): never {
  send({ startOver: why });
  process.exit();
}

prepareProcess();
followParent();
tuneForLightWork();
process.title = SAMPLER_TITLE;
try {
  const settings = JSON.parse(process.argv[2] ?? '') as Settings;
  const vendor = vendorNamed(settings.vendor);
  if (!vendor) throw new Failure(`this gpmtop has no driver for ${settings.vendor}`);
  const driver = await vendor.importDriver();
  const deferStart = settings.needsUuids ? undefined : driver.deferStart?.();
  const source = deferStart
    ? deferredSource(deferStart, () => startOver('woken'))
    : driver.openSource(settings.isSecondTry);
  if (source === 'start-over') startOver('second-try');
  const activity = new ActivityReader();
  const poller = new Poller(source, settings, (frame) => {
    if (frame && !settings.onlyMetrics) activity.addTo(frame, performance.now());
    send(frame);
  });
  await poller.start();
  createInterface(process.stdin)
    .on('line', (line) => {
      poller.control(JSON.parse(line) as Control);
    })
    .on('close', () => process.exit());
} catch (error) {
  if (!(error instanceof Failure)) throw error;
  send({ failure: error.message, isLibraryMissing: error instanceof MissingLibraryError });
}
