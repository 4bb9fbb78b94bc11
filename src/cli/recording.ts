// What `record` and `serve --record` do with their frames.
import { hostname } from 'node:os';
import type { Frame } from '../model/frame.ts';
import { notice } from '../os/output.ts';
import { findOwnStore } from '../store/layout.ts';
import { StoreRecorder } from '../store/recorder.ts';
import { DEFAULT_LIMITS } from '../store/segments.ts';
import { HEARTBEAT_MS } from '../store/state.ts';
import type { Flags } from './flags.ts';

export async function startRecording(flags: Flags) {
  const keepMs = flags.keep ?? DEFAULT_LIMITS.keepMs;
  const recorder = await StoreRecorder.open(findOwnStore(), {
    host: hostname(),
    keepMs,
    detailMs: flags['keep-detail'] ?? Math.min(keepMs, DEFAULT_LIMITS.detailMs),
    maxBytes: flags['max-size'] ?? DEFAULT_LIMITS.maxBytes,
    notify: notice,
  });
  const timer = setInterval(() => void recorder.commit(), HEARTBEAT_MS);
  const command = flags['on-event'];
  const hook = command && new (await import('./event-hook.ts')).EventHook(command, notice);
  let isFirst = true;
  return {
    add(frame: Frame): void {
      if (isFirst) notice(`recording in ${recorder.folder}`);
      isFirst = false;
      const isDue = recorder.add(frame);
      if (hook) hook.check(recorder.timeline);
      if (!isDue) return;
      timer.refresh();
      void recorder.commit();
    },
    close(): Promise<void> {
      clearInterval(timer);
      return recorder.close();
    },
  };
}
