import { isKnown } from '../../model/reading.ts';
import { vendorNamed } from '../../vendors.ts';
import { buildLabels, type Family } from './family.ts';

export const XID_FAMILIES: Family[] = [
  {
    name: 'gpmtop_xid_errors_total',
    help: 'Xid errors since the exporter started.',
    kind: 'count',
    read(device, { tally }) {
      // increase() misses the rise with which a series begins.
      const expected = isKnown(device.faultEvent) ? vendorNamed(device.vendor)?.expectedEvents : [];
      const counts = new Map(expected?.map((code) => [code, 0]));
      for (const { code, count } of tally.of(device)) counts.set(code, count);
      return [...counts].map(([xid, count]) => [buildLabels({ device }, { xid }), count]);
    },
  },
  {
    name: 'gpmtop_xid_last_timestamp_seconds',
    help: 'When each Xid last came, with what it means and what to do.',
    kind: 'gauge',
    read: (device, { tally }) =>
      tally
        .of(device)
        .map(({ code: xid, meaning, remedy, isDeviceFault, timeMs }) => [
          buildLabels({ device }, { xid, meaning, remedy, device_fault: String(isDeviceFault) }),
          timeMs / 1000,
        ]),
  },
];
