export const HOST = 'simulated';
/** The job that the simulated frames hold. Its summary says that it ran for these hours before now. */
export const LONG_JOB = { id: '88123', fromHours: 14, toHours: 4 };
