// The process that writes a job's recording or summary. It may wait for ever, in the open or in any write.
import { on } from 'node:events';
import { errorText } from '../../base/errors.ts';
import type { Frame } from '../../model/frame.ts';
import { followParent } from '../../os/libc.ts';
import { prepareProcess } from '../../os/node-process.ts';
import { ClosedPipe } from '../../os/output.ts';
import type { Flags } from '../flags.ts';
import { openReportFile } from '../report-file.ts';
import { StreamWriter } from '../stream-writer.ts';

/** A frame or a summary comes as JSON text, whose length the sender needs anyway. */
export type Request = { json: string } | 'begin' | 'end';

/** The open and each request get one receipt. */
export interface Receipt {
  notices: string[];
  failure?: string;
}

interface Sink {
  begin(): void;
  write(json: string): Promise<void> | void;
  end?(): Promise<void>;
}

async function openSink(flags: Flags, notify: (text: string) => void): Promise<Sink> {
  // Unlike a report, a summary cannot be made again.
  if (flags.summary !== undefined)
    return openReportFile(flags.summary, { force: flags.force, earlier: 'move-aside', notify });
  const writer = new StreamWriter(flags, { isLive: true, notify });
  await writer.open();
  return {
    begin: writer.begin.bind(writer),
    write: (json) => writer.write(JSON.parse(json) as Frame),
    end: writer.end.bind(writer),
  };
}

prepareProcess();
followParent();
const notices: string[] = [];
const answer = (failure?: string) =>
  new Promise((sent) => process.send?.({ notices: notices.splice(0), failure }, sent));
const requests = on(process, 'message') as AsyncIterable<[Request]>;
try {
  const flags = JSON.parse(process.argv[2] ?? '') as Flags;
  const sink = await openSink(flags, (text) => notices.push(text));
  await answer();
  for await (const [request] of requests) {
    if (request === 'begin') sink.begin();
    else if (request === 'end') await sink.end?.();
    else await sink.write(request.json);
    await answer();
    if (request === 'end') break;
  }
} catch (error) {
  await answer(error instanceof ClosedPipe ? 'its reader has gone' : errorText(error));
}
process.exit();
