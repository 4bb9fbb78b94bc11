import { expect, test } from 'vitest';
import { RunMembers } from '../../../src/cli/job/monitor.ts';

const unseen = (pid: number) => ({ pid, startTicks: 'not-collected' });
const frameOf = (...processes) => ({ devices: [{ processes }] });

test.for([
  [false, true],
  [true, false],
])(
  "where PIDs are the host's is %s, an unseen newcomer is the job's is %s",
  ([isHost, isMember]) => {
    const [earlier, later] = [unseen(5_000_001), unseen(5_000_002)];
    const members = new RunMembers(isHost);
    members.markFrame(frameOf(earlier), false);
    const { processes } = members.markFrame(frameOf(earlier, later), true).devices[0];
    expect(processes.map(({ runId }) => runId === members.id)).toEqual([false, isMember]);
  },
);
