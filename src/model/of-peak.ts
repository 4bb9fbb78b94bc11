/** The share of the card's top speed that was used, in percent. */
export function ofPeakOf(raw: number, corrected: number, meanMhz: number, maxMhz: number): number {
  // The true clock may run a little above the maximum that the driver states.
  return Math.min(corrected, (raw * meanMhz) / maxMhz);
}
