import { isSameSlice, processesOn } from '../../model/frame.ts';
import { userName } from '../../model/job.ts';
import { isKnown } from '../../model/reading.ts';
import { labelsOf, type Family, type Labels } from './family.ts';

export const OWNERS: Family = {
  name: 'gpmtop_owner_memory_bytes',
  help: "The memory that an owner's processes hold on a GPU or slice.",
  kind: 'gauge',
  read(device) {
    const owners = new Map<string, [Labels, number]>();
    for (const process of processesOn(device)) {
      if (!isKnown(process.gpuMemoryBytes)) continue;
      const slice = device.slices.find((each) => isSameSlice(process.slice, each));
      const labels = labelsOf(
        { device, slice },
        {
          user: userName(process),
          slurm_job: process.slurmJob,
          pod: process.podId,
          container: process.containerId,
        },
      );
      const key = JSON.stringify(labels);
      owners.set(key, [labels, (owners.get(key)?.[1] ?? 0) + process.gpuMemoryBytes]);
    }
    return [...owners.values()];
  },
};
