import '../os/start-arguments.ts';
import packageJson from '../../package.json' with { type: 'json' };
import { Failure, NoGpuError } from '../base/errors.ts';
import { prepareProcess } from '../os/node-process.ts';
import { ClosedPipe, notice, print } from '../os/output.ts';
import { helpText } from './help.ts';
import { parseCommandLine } from './parse.ts';

async function main(argv: string[]): Promise<number> {
  try {
    const { command, flags, operands } = parseCommandLine(argv);
    if (flags.help) await print(helpText(command));
    else if (flags.version) await print(`${packageJson.version}\n`);
    else return (await (await command.load())(flags, operands)) ?? 0;
    return 0;
  } catch (error) {
    if (error instanceof ClosedPipe) return 0;
    if (!(error instanceof Failure)) throw error;
    const hint =
      error instanceof NoGpuError ? ' To look around without a GPU, run `gpmtop --demo`.' : '';
    notice(error.message + hint);
    return error.exitCode;
  }
}

prepareProcess();
// A sampler that is stuck in the driver would keep an orderly end waiting.
process.exit(await main(process.argv.slice(2)));
