// Runs jobs with known troubles on a real GPU, and checks the cause and line that gpmtop names.
// usage: causes.ts FOLDER [JOB…]. It needs PyTorch and py-spy, and keeps the recordings in FOLDER.
// A job whose recording is already there is judged again, and not run.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { printTable } from './markdown.ts';

interface Trial {
  script: 'jobs' | 'ranks' | 'styles' | 'frameworks';
  name: string;
  seconds: number;
  /** The verdict or cause; `none` for a healthy job. */
  expected: RegExp;
  /** The source of the line that should be named first. */
  line: RegExp | undefined;
}

const trial =
  (script: Trial['script']) =>
  (name: string, expected: RegExp, line?: RegExp, seconds = 10): Trial => ({
    ...{ script, name, seconds, expected, line },
  });
const [job, ranks] = [trial('jobs'), trial('ranks')];
const [style, framework] = [trial('styles'), trial('frameworks')];

const TRIALS = [
  job('few-workers', /loader-cpu/, /next\(batches/),
  job('few-workers-fixed', /./),
  job('many-workers', /loader-cpu|cpu-limit/),
  job('few-cores', /cpu-limit/, /next\(batches/),
  job('slow-storage', /loader-io/, /next\(batches/),
  job('slow-storage-fixed', /./),
  job('no-workers', /main-thread/, /Image.open/),
  job('generate', /main-thread/, /generate/),
  job('copies', /copies/, /data.cuda/),
  job('checkpoint', /disk/, /torch.save|fsync/, 14),
  job('blocking-call', /blocked/, /sleep/),
  job('blocking-call-fixed', /none/, undefined, 6),
  job('fed', /none/, undefined, 6),
  job('tf32', /none/, undefined, 6),
  job('train', /none/, undefined, 6),
  job('leak', /leaking/, undefined, 12),
  job('hang', /waiting|hung/, undefined, 8),
  ranks('hang', /hung blocked/, /sleep/, 33),
  ranks('late', /waiting blocked/, /sleep/),
  style('pool', /loader-cpu/, /imap/),
  style('threads', /loader-io|blocked/, /batches.get/),
  style('logger', /blocked/, /urlopen/),
  style('metrics', /main-thread/, /sum\(1/),
  style('offload', /copies/, /output.cpu/),
  style('snapshots', /disk/, /pickle.dump/, 14),
  style('tiny', /none/, undefined, 6),
  style('jax-metrics', /main-thread/, /sum\(1/),
  framework('hf', /main-thread/, /words = /),
  framework('light', /loader-cpu/, /\.fit\(/),
  framework('jax_pool', /loader-cpu/, /next\(batches/),
  framework('jax_fed', /none/),
  framework('blas', /main-thread/, /m @ m/),
  framework('shell', /blocked/, /subprocess.run/),
  framework('rnn', /main-thread/, /backward/),
];

interface Verdict {
  kind: string;
  lossPercent: number;
  cause: {
    kind: string;
    figures: { suggestedWorkers?: number };
    maxSpeedup: number | null;
    lines: { file: string; line: number; percent: number }[];
  } | null;
}

const [folder = 'build/causes', ...chosen] = process.argv.slice(2);
const GPMTOP = 'bin/gpmtop';
/** By job: its arithmetic a second, and what gpmtop advised. */
const results = new Map<string, { speed: number; cause: Verdict['cause'] | undefined }>();

function tryJob({ script, name, seconds, expected, line }: Trial): string[] {
  const [path, file] = [`bench/causes/${script}.py`, `${folder}/${script}-${name}.jsonl.gz`];
  const before = results.get(name.replace(/-fixed$/, ''));
  const { status, stdout } = existsSync(file)
    ? { status: 0, stdout: '' }
    : spawnSync(GPMTOP, ['run', '-o', file, '--', 'python3', path, name, String(seconds)], {
        env: { ...process.env, WORKERS: String(before?.cause?.figures.suggestedWorkers ?? '') },
        stdio: ['ignore', 'pipe', 'inherit'],
        encoding: 'utf8',
      });
  if (status !== 0) return [`${script} ${name}`, 'could not run', '', '', ''];
  const report = JSON.parse(
    execFileSync(GPMTOP, ['report', file, '--format', 'json'], { encoding: 'utf8' }),
  ) as { jobs: { verdicts: Verdict[] }[] };
  const troubles = (report.jobs[0]?.verdicts ?? []).filter(
    ({ kind, cause }) => cause ?? ['hung', 'waiting', 'leaking'].includes(kind),
  );
  const [verdict] = troubles;
  const [, start, end, flops] = stdout.trim().split(',').map(Number);
  const speed = Number(flops) / (Number(end) - Number(start));
  results.set(name, { speed, cause: verdict?.cause });

  const all = troubles.map(({ kind, cause }) => `${kind} ${cause?.kind ?? ''}`.trim());
  const found = all.length > 0 ? all : ['none'];
  const [top] = verdict?.cause?.lines ?? [];
  const source = path.endsWith(top?.file ?? '?')
    ? (readFileSync(path, 'utf8').split('\n')[(top?.line ?? 0) - 1] ?? '')
    : '';
  const isRight = found.every((each) => expected.test(each)) && (line?.test(source) ?? true);
  const gain =
    name.endsWith('-fixed') &&
    before &&
    `${(speed / before.speed).toFixed(1)}× of at most ${before.cause?.maxSpeedup?.toFixed(1) ?? '?'}×`;
  return [
    `${script} ${name}`,
    found.join(', '),
    verdict?.lossPercent ? `${verdict.lossPercent.toFixed(0)}%` : '',
    top ? `${top.file}:${top.line}, ${top.percent}%` : '',
    gain || (isRight ? 'right' : 'WRONG'),
  ];
}

mkdirSync(folder, { recursive: true });
spawnSync('python3', ['bench/causes/jobs.py', 'images']);
const rows = TRIALS.filter(
  ({ script, name }) => chosen.length === 0 || chosen.includes(name) || chosen.includes(script),
).map(tryJob);
printTable(['Job', 'Verdict and cause', 'Loss', 'Line', 'Result'], rows);
process.exitCode = Number(rows.some((row) => row.includes('WRONG')));
