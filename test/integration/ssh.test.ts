import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readStat } from '../../src/os/proc.ts';
import { fakeDriver, type Scenario } from '../support/driver.ts';
import { freePort } from '../support/exporter.ts';
import { childrenOf, run, scratchFolder, until } from '../support/gpmtop.ts';
import { gpmtopOn, withSsh, writeScript } from '../support/hosts.ts';
import { framesOf, gpu, recordingOf } from '../support/runs.ts';
import { openTerminal } from '../support/terminal.ts';

const descendantsOf = (pid?: number): number[] =>
  childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);

function makeKey(path: string): string {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', path]);
  return path;
}

/** A real sshd on loopback with keys of its own, whose logins see a fake driver. */
async function startHost(name: string, scenario: Scenario, maxStartups = 10) {
  const folder = scratchFolder();
  const [hostKey, userKey] = ['host', 'user'].map((key) => makeKey(join(folder, key)));
  const port = await freePort();
  const { env } = fakeDriver(scenario);
  const settings = Object.entries({ ...env, HOME: folder }).map((pair) => `"${pair.join('=')}"`);
  writeScript(join(folder, 'my gpmtop'), gpmtopOn({ env: {} }));
  writeFileSync(join(folder, 'known'), `${name} ${readFileSync(`${hostKey}.pub`, 'utf8')}`);
  writeFileSync(
    join(folder, 'sshd_config'),
    `ListenAddress 127.0.0.1:${port}
    HostKey "${hostKey}"
    AuthorizedKeysFile "${userKey}.pub"
    AuthenticationMethods publickey
    MaxStartups ${maxStartups}
    PidFile none
    StrictModes no
    PermitUserRC no
    SetEnv ${settings.join(' ')}\n`,
  );

  let daemon: ReturnType<typeof spawn>;
  let log = '';
  async function up() {
    daemon = spawn('/usr/sbin/sshd', ['-D', '-e', '-f', join(folder, 'sshd_config')]);
    await once(daemon, 'spawn');
    log = '';
    daemon.stderr?.on('data', (chunk) => (log += chunk));
    await until(
      () => log.includes('Server listening'),
      () => `sshd: ${log}`,
    );
  }
  /** Ends the daemon and its connections, and returns what was running under them. */
  function down(): number[] {
    if (daemon.killed) return [];
    const all = descendantsOf(daemon.pid);
    daemon.kill();
    for (const pid of all) if (readStat(pid)?.name.startsWith('sshd')) process.kill(pid, 'SIGKILL');
    return all;
  }
  await up();
  onTestFinished(() => void down());

  const config = `Host ${name} ${name}-*
    HostName 127.0.0.1
    Port ${port}
    HostKeyAlias ${name}
    UserKnownHostsFile "${folder}/known"
    IdentityFile "${userKey}"
    IdentityAgent none
    RequestTTY force
    RemoteCommand false\n`;
  return { up, down, config, log: () => log };
}

/** The real ssh, with this config in place of the user's. */
function clientOf(...hosts: { config: string }[]) {
  const path = join(scratchFolder(), 'config');
  writeFileSync(path, hosts.map(({ config }) => config).join(''));
  return withSsh(`exec /usr/bin/ssh -F '${path}' "$@"`);
}

test('the view loses a host, goes on with the other, and gets it back', async () => {
  const alpha = await startHost('alpha', { gpus: [{ steady: 11 }, { steady: 22 }] });
  const beta = await startHost('beta', { gpus: [{ steady: 77 }] });
  const args = ['--host', 'alpha,beta', '--remote-path', '~/my gpmtop'];
  const term = await openTerminal(args, { columns: 140, env: clientOf(alpha, beta) });
  onTestFinished(() => void term.quit());
  await term.waitFor(/alpha +11 +22 [^]*beta +77 |beta +77 [^]*alpha +11 +22 /);

  const orphans = beta.down();
  expect(await term.waitFor(/beta .*Connection refused/)).toMatch(/alpha +11 +22 /);
  await until(() => orphans.every((pid) => !readStat(pid)?.residentPages));

  await beta.up();
  await term.waitFor(/beta +77 /);
  expect(await term.quit()).toBe(0);
});

test('a host without gpmtop says so', async () => {
  const env = clientOf(await startHost('bare', { gpus: [{}] }));
  const result = await run(['--host', 'bare', '--remote-path', '~/missing'], { env });
  expect(result.status).toBe(1);
  expect(result.stdout).toMatch(/^bare {2}gpmtop cannot be run there.*missing/);
});

test('24 hosts get past an sshd that takes four logins at once', async () => {
  const server = await startHost('door', { gpus: [{}] }, 4);
  const frames = recordingOf(framesOf(3, () => gpu(50)));
  const agent = writeScript(
    join(scratchFolder(), 'agent'),
    `echo '{"gpmtopAgent":1}'; cat '${frames}'`,
  );
  const args = ['--host', 'door-[01-24]', '--remote-path', agent];
  const { status, stdout } = await run(args, { env: clientOf(server) });
  expect(stdout.match(/^door-\d+ .* SM activity/gm), stdout).toHaveLength(24);
  expect(status).toBe(0);
  expect(server.log()).toMatch(/MaxStartups/i);
});
