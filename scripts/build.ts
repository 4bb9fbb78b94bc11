import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build, type Metafile } from 'esbuild';
import { manPage } from './man.ts';
import { buildProgram } from './program.ts';

/** The licence of each package whose code is in the bundle, which must travel with it. */
function thirdPartyNotices(...bundles: Metafile[]): string {
  const folders = bundles
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  return [...new Set(folders)]
    .sort()
    .map((folder) => {
      const manifest = readFileSync(`${folder}/package.json`, 'utf8');
      const { name, license } = JSON.parse(manifest) as { name: string; license: string };
      const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
      return `${name} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8') : ''}`;
    })
    .join(`\n${'-'.repeat(80)}\n`);
}

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
const programs = await Promise.all([
  buildProgram('src/cli/main.ts', 'dist/cli.js'),
  buildProgram('src/sampler/main.ts', 'dist/sampler.js'),
  buildProgram('src/cli/job/recorder-main.ts', 'dist/recorder.js'),
]);
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
writeFileSync('dist/gpmtop.1', manPage());
// The script and style of an HTML report, which holds them and their licences.
const { metafile: page } = await build({
  entryPoints: { page: 'src/outputs/report/page/main.ts' },
  outdir: 'dist',
  bundle: true,
  minify: true,
  target: 'es2022',
  legalComments: 'none',
  metafile: true,
});
writeFileSync('dist/page-notices.txt', thirdPartyNotices(page));
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', thirdPartyNotices(...programs, page));
