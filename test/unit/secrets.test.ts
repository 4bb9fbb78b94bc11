import fc from 'fast-check';
import { expect, it } from 'vitest';
import { programName } from '../../src/model/job.ts';
import { maskArguments, maskSecrets } from '../../src/model/secrets.ts';

/** Made here, so that no scanner takes this file for a leak. */
const shaped = (prefix: string, length = 36) => prefix + 'A1b2'.repeat(20).slice(0, length);

it.each([
  '--hf-token §',
  '--hf_token=§ --epochs 3',
  '--use-auth-token --token §',
  '--api-key §',
  '--apiKey=§',
  '-password §',
  '--wandb-key §',
  '--client-secret §',
  'env WANDB_API_KEY=§ HF_TOKEN=§ PGPASSWORD=§ MYSQL_PWD=§ python train.py',
  'AWS_SECRET_ACCESS_KEY=§ OPENAI_KEY=§',
  'srun --export=ALL,HF_TOKEN=§ train.py',
  'docker run -e TOKEN=§ --env=SECRET=§ image',
  'train.py +logger.api_key=§ lr=0.1',
  '--NotebookApp.token=§',
  '--db postgres://me:§@db:5432/runs',
  'redis://:§@cache',
  'https://store/data?v=2&token=§',
  'https://bucket/x?X-Amz-Signature=§',
  'curl -u me:§ https://example.org',
  'curl -H Authorization: § https://example.org',
  'curl -H X-Api-Key: § https://example.org',
  '--config {"lr": 3, "api_key": §',
])('masks %s', (command) => {
  const [given, masked] = ['Zq7x9W2k', '***'].map((value) => command.replaceAll('§', value));
  expect(maskSecrets(given)).toBe(masked);
  expect(maskArguments(given.split(' '))).toBe(masked);
  expect(maskSecrets(masked)).toBe(masked);
});

it.each([
  ...['hf_', 'sk-proj-', 'ghp_', 'github_pat_', 'glpat-', 'xoxb-', 'AIza', 'npm_'].map((prefix) =>
    shaped(prefix),
  ),
  `AKIA${'ABCD2345'.repeat(2)}`,
  [shaped('eyJ'), shaped('eyJ'), shaped('')].join('.'),
])('masks the token %s wherever it stands', (token) => {
  expect(maskSecrets(`serve.py ${token} --x=${token}`)).toBe('serve.py *** --x=***');
});

it.each([
  'python train.py --epochs 3 --lr=1e-4 --output /data/run-7',
  '--max-tokens 512 --max_new_tokens=64 --tokenizer bert-base --pad_token_id 0',
  '--eos-token </s> --pad-token [PAD] --max-token 512 --use-auth-token --fp16',
  '--sort-key loss --input-key text --keyint 250 -pass 2 --monkey George',
  '--password-file /etc/pw --token-path ~/.token --secret-name mine',
  '--revision 0123456789abcdef0123456789abcdef01234567 --model meta-llama/Llama-3-8B',
  'ssh://git@example.org:22/repo http://localhost:8000/v1 docker run -u 1000:1000',
  'task-0123456789012345678901234 hf_transfer_is_enabled_for_all_runs',
  'sshd: alice@pts/0',
])('leaves %s', (command) => {
  expect(maskSecrets(command)).toBe(command);
  expect(maskArguments(command.split(' '))).toBe(command);
});

it('masks the whole of a value with spaces or quotes, and no more of a script', () => {
  expect(
    maskArguments(['x', '--password', "it's a b", '--secret=c d', 'PASS=e f', '-n', '3']),
  ).toBe('x --password *** --secret=*** PASS=*** -n 3');
  expect(maskArguments(['sh', '-c', `TOKEN=abc python x.py --password 'a b' -n 3`])).toBe(
    'sh -c TOKEN=*** python x.py --password *** -n 3',
  );
  expect(maskSecrets('https://me:p@ss:w@host/a@b')).toBe('https://me:***@host/a@b');
});

it("never lets a secret option's value through", () => {
  const word = fc.string({ maxLength: 12 });
  fc.assert(
    fc.property(fc.array(word), word, fc.array(word), (before, value, after) => {
      const argv = [...before, '--api-key', `${value.replace(/^-+/, '')}CANARY`, ...after];
      expect(maskArguments(argv)).not.toContain('CANARY');
    }),
    { seed: 1, numRuns: 500 },
  );
});

it.each([
  ['/usr/bin/python3 /opt/torchrun --nproc 8', 'torchrun'],
  ['-bash', 'bash'],
  ['sshd: alice@pts/0', 'sshd'],
  ['[kworker/0:1]', '[kworker/0:1]'],
])('names the program of %s', (command, name) => {
  expect(programName(command)).toBe(name);
});
