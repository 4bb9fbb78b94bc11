// What Node runs as dist/cli.js, and as each other program: the bundle beside it, from its bytecode.
import { existsSync, readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';
import { bundleOf, cacheOf } from './program-files.ts';

type Program = (load: NodeJS.Require, meta: { url: string }) => Promise<void>;

const [filename, cache] = [bundleOf(__filename), cacheOf(__filename)];
/** The bytecode of all commands takes 2.5 MB, which matters more to these than their start does. */
const runsForMonths = ['record', 'serve'].includes(process.argv[2] ?? '');
const script = new Script(readFileSync(filename, 'latin1'), {
  filename,
  cachedData: !runsForMonths && existsSync(cache) ? readFileSync(cache) : undefined,
});

/** As for a module, an end while the program still waits for something is a failure. */
const fail = () => (process.exitCode = 13);
process.on('beforeExit', fail);
const program = script.runInThisContext() as Program;
void program(require, { url: pathToFileURL(__filename).href }).then(() =>
  process.off('beforeExit', fail),
);
