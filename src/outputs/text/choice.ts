import type { Precision } from '../../model/cards.ts';
import type { Quantity } from '../../model/quantities.ts';

/** What the user asked to see. Where they named no quantities, each output has its usual ones. */
export interface Choice {
  metrics?: readonly Quantity[] | undefined;
  precision?: Precision | undefined;
  'full-commands'?: boolean | undefined;
}
