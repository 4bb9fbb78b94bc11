import { RemoteHost } from '../sources/remote/remote-host.ts';
import type { Flags } from './flags.ts';
import { samplerOptions } from './sampling.ts';

/** The hosts that the flags name, not yet connected. Their connections end with this process. */
export function remoteHosts(flags: Flags): RemoteHost[] {
  const { intervalMs, gpus, fullCommands } = samplerOptions(flags);
  const options = { intervalMs, gpus, fullCommands, program: flags['remote-path'] ?? 'gpmtop' };
  const hosts = (flags.host ?? []).map((name) => new RemoteHost(name, options));
  process.on('exit', () => {
    for (const host of hosts) host.stop();
  });
  return hosts;
}
