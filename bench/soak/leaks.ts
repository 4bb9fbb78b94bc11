import { printTable } from '../markdown.ts';
import { READINGS, soak } from './run.ts';

const KINDS = [
  { key: 'heapMib', name: 'heap', maxGrowthMib: 1 },
  { key: 'residentMib', name: 'resident', maxGrowthMib: 10 },
] as const;
/** The first fifth is left for the history to fill and V8 to compile, so it cannot be short. */
export const MIN_FRAMES = 5000;

/** Resident memory swings by tens of MiB with V8's collector. A leak raises its floor. */
function floorOfFifth(values: number[], fifth: number): number {
  return Math.min(...values.slice(((fifth - 1) * READINGS) / 5, (fifth * READINGS) / 5));
}

/** Prints how memory moved over so many frames, and returns what is wrong with that. */
export async function findLeaks(frames: number): Promise<string[]> {
  const { memory, allocated, freed, repaints, turns, hours } = await soak(frames);
  const failures: string[] = [];
  const rows = Object.entries(memory).flatMap(([part, readings]) =>
    KINDS.map(({ key, name, maxGrowthMib }) => {
      const values = readings.map((reading) => reading[key]);
      const [early, late] = [floorOfFifth(values, 2), floorOfFifth(values, 5)];
      if (!(Number.isFinite(early) && late - early <= maxGrowthMib))
        failures.push(`the ${part}'s ${name} memory grew`);
      const figures = [early, late, late - early].map((mib) => mib.toFixed(2));
      return [`${part}, ${name}`, ...figures, maxGrowthMib];
    }),
  );
  if (new Set(memory.poller.map(({ pid }) => pid)).size > 1) failures.push('the poller restarted');
  if (repaints < frames / 2) failures.push('most frames changed nothing on the screen');
  if (allocated === 0) failures.push('no GPM sample was taken');
  if (freed !== allocated) failures.push(`${allocated - freed} GPM samples were never freed`);

  printTable(['Least memory, MiB', 'Second fifth', 'Last fifth', 'Growth', 'Limit'], rows);
  printTable(
    ['Frames', 'Simulated hours', 'Repaints', 'Process changes', 'GPM samples allocated', 'Freed'],
    [[frames, hours.toFixed(1), repaints, turns, allocated, freed]],
  );
  return failures;
}
