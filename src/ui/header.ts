import { clamp } from '../base/numbers.ts';
import { cudaVersionText, plural } from '../base/text.ts';
import { GIB, localTime } from '../base/units.ts';
import { isKnown } from '../model/reading.ts';
import { isLatest, type FeedState } from './feeds/feed.ts';
import { totalLines } from './panels/hosts/totals.ts';
import type { ViewModel } from './state/view-model.ts';
import { bar } from './text/meters.ts';
import { dim, measureWidth, spread, styled, whileFitting, type Rich } from './text/spans.ts';

const LONGEST_TRACK = 40;

function hostLoad({ frame }: ViewModel, barWidth: number): Rich[] {
  const { cpuPercent: cpu, memoryUsedBytes: used, memoryTotalBytes: total } = frame?.hostLoad ?? {};
  const meter = (label: string, percent: number, style: 'load' | 'memory') => [
    dim(`  ${label} `),
    barWidth > 0 && [bar(percent, barWidth, style), ' '],
  ];
  const gigabytes = (bytes: number) => (bytes / GIB).toFixed(bytes < 9.95 * GIB ? 1 : 0);
  return [
    isKnown(cpu) && [meter('CPU', cpu, 'load'), `${cpu.toFixed(0)}%`.padEnd(3)],
    isKnown(used) &&
      isKnown(total) &&
      total > 0 && [
        meter('RAM', (100 * used) / total, 'memory'),
        gigabytes(used),
        dim(`/${gigabytes(total)}G`),
      ],
  ];
}

function titleLine(model: ViewModel, width: number): Rich {
  const { feed, frame, host } = model;
  const cuda = frame?.cudaVersion;
  const timed = model.fleet ? feed.hosts.find((each) => each.frame && !each.trouble) : host;
  const time = timed?.frame && localTime(timed.timeline.wallTimeAt(timed.atMs));
  const right = width >= 60 && [
    dim(`  ${feed.pace}  `),
    feed.banner && width >= 120 ? time : time?.slice(-8),
    ' ',
  ];
  const down = feed.hosts.filter(({ trouble }) => trouble).length;
  const facts: Rich[] = [
    styled('accent', ' gpmtop'),
    feed.hosts.length > 1 && dim(`  ${plural(feed.hosts.length, 'host')}`),
    feed.hosts.length > 1 && down > 0 && styled('danger', `  ${down} down`),
    ['  ', styled('strong', host.name || (frame?.host ?? ''))],
    ...(isLatest(host) ? hostLoad(model, width >= 130 ? 10 : 0) : []),
    frame?.driverVersion ? [dim('  driver '), frame.driverVersion] : false,
    isKnown(cuda) && [dim('  CUDA '), cudaVersionText(cuda)],
  ];
  return spread(whileFitting(facts, width - measureWidth(right)), right, width);
}

function bannerLine(
  { badge, title, place, share }: NonNullable<FeedState['banner']>,
  width: number,
): Rich {
  const left = [styled('badge', ` ${badge} `), ' ', styled('raw', title)];
  const length = Math.min(LONGEST_TRACK, width - measureWidth(left) - place.length - 5);
  const done = Math.round(clamp(share ?? 0, 0, 1) * (length - 1));
  const track = share !== undefined &&
    length >= 8 && [styled('raw', `${'━'.repeat(done)}●`), dim('─'.repeat(length - 1 - done))];
  return width < 40 ? left : spread(left, [track, ` ${place} `], width);
}

/** The lines above the panels. */
export function headerLines(model: ViewModel, width: number): Rich[] {
  const { host, feed, frame, fleet } = model;
  const banner = feed.banner && bannerLine(feed.banner, width);
  const totals = fleet ? totalLines(fleet.totals, model.ui.precision, width) : [];
  const trouble = host.trouble &&
    frame && [styled('alarm', ' STALE '), ' ', styled('danger', host.trouble)];
  return [titleLine(model, width), banner, trouble, ...totals].filter(Boolean);
}
