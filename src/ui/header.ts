import { clamp, groupBy, sumKnown } from '../base/numbers.ts';
import { cudaVersionText, plural } from '../base/text.ts';
import { GIB, localTime } from '../base/units.ts';
import { valueAtEnd } from '../insight/subject.ts';
import { isLeaf } from '../model/frame.ts';
import { getMetric } from '../model/metrics.ts';
import { isKnown, valueOf } from '../model/reading.ts';
import { isLatest, type FeedState } from './feeds/feed.ts';
import { shortName } from './panels/gpus/columns.ts';
import { isFreeAt } from './panels/gpus/rows.ts';
import { totalLines } from './panels/hosts/totals.ts';
import type { ViewModel } from './state/view-model.ts';
import { bar, totalCell } from './text/meters.ts';
import { dim, measureWidth, spread, styled, whileFitting, type Rich } from './text/spans.ts';

const POWER = getMetric('POWER');

/** The node's GPUs, how many are free, and what they draw. */
function listTotals({ gpus, slices, host }: ViewModel): Rich[] {
  const cards = groupBy(gpus, ({ target }) => shortName(target.device, 6));
  const [card] = cards.length === 1 ? gpus : [];
  const name = card && shortName(card.target.device, 6);
  const leaves = [...gpus, ...slices].filter(({ target }) => isLeaf(target));
  const watts = sumKnown(gpus.map((gpu) => valueOf(valueAtEnd(gpu, POWER))));
  const isCurrent = !host.trouble;
  return [
    gpus.length > 0 && (name ? `${gpus.length} × ${name}` : plural(gpus.length, 'GPU')),
    isCurrent && leaves.length > 1 && `${leaves.filter(isFreeAt).length} free`,
    isCurrent &&
      gpus.length > 1 &&
      watts &&
      totalCell(watts, (sum) =>
        sum < 999.5 ? `${sum.toFixed(0)} W` : `${(sum / 1000).toFixed(1)} kW`,
      ),
  ];
}

function listHostFacts({ host }: ViewModel, barWidth: number): Rich[] {
  const { hostLoad, driverVersion, cudaVersion } = host.frame ?? {};
  const load = isLatest(host) ? hostLoad : undefined;
  const { cpuPercent: cpu, memoryUsedBytes: used, memoryTotalBytes: total } = load ?? {};
  const meter = (label: string, percent: number, style: 'blue' | 'purple') => [
    dim(`${label} `),
    barWidth > 0 && [bar(percent, barWidth, style), ' '],
  ];
  const gigabytes = (bytes: number) => (bytes / GIB).toFixed(bytes < 9.95 * GIB ? 1 : 0);
  return [
    isKnown(cpu) && [meter('CPU', cpu, 'blue'), `${cpu.toFixed(0)}%`.padEnd(3)],
    isKnown(used) &&
      isKnown(total) &&
      total > 0 && [
        meter('RAM', (100 * used) / total, 'purple'),
        gigabytes(used),
        dim(`/${gigabytes(total)}G`),
      ],
    driverVersion ? dim(`driver ${driverVersion}`) : false,
    isKnown(cudaVersion) && dim(`CUDA ${cudaVersionText(cudaVersion)}`),
  ];
}

/** Where in a recording, or how far back, the screen is. */
function drawPlace({ place, share }: NonNullable<FeedState['banner']>, length: number): Rich {
  const done = Math.round(clamp(share ?? 0, 0, 1) * (length - 1));
  const track = share !== undefined &&
    length > 0 && [
      styled('blue', `${'━'.repeat(done)}●`),
      styled('rule', '─'.repeat(length - 1 - done)),
    ];
  return ['  ', track, track && ' ', place];
}

function titleLine(model: ViewModel, width: number): Rich {
  const { feed, host, fleet } = model;
  const { banner, hosts } = feed;
  const timed = fleet ? hosts.find((each) => each.frame && !each.trouble) : host;
  const time = timed?.frame && localTime(timed.timeline.wallTimeAt(timed.atMs));
  const right = width >= 60 && [
    banner && drawPlace(banner, width >= 150 ? 20 : 0),
    width >= 100 && dim(`  ${feed.pace}`),
    `  ${(banner && width >= 150 ? time : time?.slice(-8)) ?? ''} `,
  ];
  const down = hosts.filter(({ trouble }) => trouble).length;
  const facts: Rich[] = [
    banner && styled('badge-blue', ` ${banner.badge} `),
    banner?.title,
    hosts.length > 1 && plural(hosts.length, 'host'),
    hosts.length > 1 && down > 0 && styled('danger', `${down} down`),
    ...(fleet
      ? []
      : [
          styled('strong', host.name || (host.frame?.host ?? '')),
          ...listTotals(model),
          feed.isRecorded !== undefined && dim(feed.isRecorded ? 'recorder on' : 'no recorder'),
          ...listHostFacts(model, width >= (banner ? 190 : 120) ? 8 : 0),
        ]),
  ];
  const left = [
    width >= 30 && styled('accent', ' gpmtop'),
    ...facts.filter(Boolean).map((fact) => ['  ', fact]),
  ];
  // What says that this is not the present is cut, and never left out.
  const shown = whileFitting(left, width - measureWidth(right));
  return spread(banner && shown.length < 3 ? left : shown, right, width);
}

/** The lines above the panels. */
export function headerLines(model: ViewModel, width: number): Rich[] {
  const { host, fleet } = model;
  const totals = fleet ? totalLines(fleet.totals, model.ui.precision, width) : [];
  const trouble = !fleet &&
    host.trouble &&
    host.frame && [' ', styled('badge-red', ' STALE '), ' ', styled('danger', host.trouble)];
  return [titleLine(model, width), trouble, ...totals].filter(Boolean);
}
