import { existsSync, readdirSync } from 'node:fs';
import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

/** The model's vendor.ts is the interface that the others fill in. */
const VENDOR_FOLDERS = readdirSync('src').filter(
  (name) => name !== 'model' && existsSync(`src/${name}/vendor.ts`),
);

/** The folders of src/. Each may import only from the rows below its own. */
const LAYERS = [
  ['cli'],
  ['ui'],
  ['store'],
  ['outputs'],
  ['insight'],
  ['history'],
  ['sources', 'sampler'],
  VENDOR_FOLDERS,
  ['model', 'os'],
  ['base'],
];

/** A folder's own subfolders share no name with those of src/, so a name alone tells. */
const leadingTo = (folders) => `^(\\.\\./)+(${folders.join('|')})/`;

function importRules(folder, row) {
  const above = LAYERS.slice(0, row + 1).flat();
  const mayCallC = ['sampler', 'os', ...VENDOR_FOLDERS].includes(folder);
  const patterns = [
    {
      regex: leadingTo(above.filter((other) => other !== folder).concat('-')),
      message: 'Imports point down the list in docs/internals/architecture.md.',
    },
    !VENDOR_FOLDERS.includes(folder) && {
      regex: leadingTo(VENDOR_FOLDERS.concat('-')),
      message: 'Only src/vendors.ts knows the vendors by name.',
    },
    row >= LAYERS.indexOf(VENDOR_FOLDERS) && {
      regex: '/vendors\\.ts$',
      message: 'The list of vendors is above this folder.',
    },
    !mayCallC && { regex: '^koffi$|/ffi/', message: 'Only the sampler calls a driver.' },
    folder !== 'ui' && { regex: '^(ink|react)$', message: 'Only the screen loads Ink.' },
  ].filter(Boolean);
  // The rule for imports does not look at lazy ones. A selector's pattern may hold no slash.
  const lazy = patterns.map(({ regex, message }) => ({
    selector: `ImportExpression[source.value=/${regex.replaceAll('/', '\\x2f')}/]`,
    message,
  }));
  return {
    files: [`src/${folder}/**`],
    rules: {
      'no-restricted-imports': ['error', { patterns }],
      'no-restricted-syntax': ['error', ...lazy],
    },
  };
}

export default defineConfig(
  { ignores: ['dist', 'build', '.*'] },
  js.configs.recommended,
  { files: ['test/**', '*.js'], extends: [typescript.configs.recommended] },
  {
    files: ['{src,scripts,bench}/**/*.{ts,tsx,js}'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      'no-undef': 'off',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  { files: ['src/ui/**/*.{ts,tsx}'], extends: [reactHooks.configs.flat.recommended] },
  LAYERS.flatMap((folders, row) => folders.map((folder) => importRules(folder, row))),
);
