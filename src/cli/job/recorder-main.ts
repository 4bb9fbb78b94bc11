// The process that writes a job's recording. It may wait for ever, in the open or in any write.
import { on } from 'node:events';
import { errorText } from '../../base/errors.ts';
import type { Frame } from '../../model/frame.ts';
import { followParent } from '../../os/libc.ts';
import { prepareProcess } from '../../os/node-process.ts';
import { ClosedPipe } from '../../os/output.ts';
import type { Flags } from '../flags.ts';
import { StreamWriter } from '../stream-writer.ts';

/** A frame comes as JSON text, whose length the sender needs anyway. */
export type Request = { frame: string } | 'begin' | 'end';

/** The open and each request get one receipt. */
export interface Receipt {
  notices: string[];
  failure?: string;
}

prepareProcess();
followParent();
const notices: string[] = [];
const answer = (failure?: string) =>
  new Promise((sent) => process.send?.({ notices: notices.splice(0), failure }, sent));
const requests = on(process, 'message') as AsyncIterable<[Request]>;
try {
  const flags = JSON.parse(process.argv[2] ?? '') as Flags;
  const writer = new StreamWriter(flags, { isLive: true, notify: (text) => notices.push(text) });
  await writer.open();
  await answer();
  for await (const [request] of requests) {
    if (request === 'begin') writer.begin();
    else if (request === 'end') await writer.end();
    else await writer.write(JSON.parse(request.frame) as Frame);
    await answer();
    if (request === 'end') break;
  }
} catch (error) {
  await answer(error instanceof ClosedPipe ? 'its reader has gone' : errorText(error));
}
process.exit();
