import { defineConfig } from 'vitest/config';

const project = (name, include, options) => ({ test: { name, include, ...options } });

// Tests of the built program mostly wait for real time to pass, so they get long limits.
const patient = {
  testTimeout: 120_000,
  hookTimeout: 120_000,
  globalSetup: 'test/support/compile.ts',
};

const ACCURACY = 'test/program/accuracy/*.test.ts';
// These replace modules, or what they read on loading. The other unit tests share their imports.
const ISOLATED = 'test/unit/{config,drm,sampler}/*.test.ts';
const INSTALL = 'test/integration/install.test.ts';

export default defineConfig({
  test: {
    maxWorkers: 3,
    maxConcurrency: 3,
    projects: [
      project('unit', ['test/unit/**/*.test.ts'], {
        testTimeout: 60_000,
        isolate: false,
        exclude: [ISOLATED],
      }),
      project('unit-isolated', [ISOLATED], { testTimeout: 60_000 }),
      project('program', ['test/program/**/*.test.ts'], {
        ...patient,
        maxWorkers: 5,
        isolate: false,
        sequence: { groupOrder: 1 },
      }),
      // Other tests would make the sampler's timers late, so this one runs alone.
      project('real-time', [ACCURACY], {
        ...patient,
        env: { REAL_TIME: '1' },
        sequence: { groupOrder: 2 },
      }),
      project('integration', ['test/integration/**/*.test.ts'], { ...patient, exclude: [INSTALL] }),
      // Installing takes every core, so it waits for the tests that keep time.
      project('install', [INSTALL], {
        ...patient,
        testTimeout: 600_000,
        sequence: { groupOrder: 2 },
      }),
    ],
  },
});
