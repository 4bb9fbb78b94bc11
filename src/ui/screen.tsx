import { Box } from 'ink';
import { useEffect, type ReactNode } from 'react';
import { chromeOf, layoutOf } from './chrome.ts';
import type { Area, PanelName } from './layout.ts';
import { ChartsPanel } from './panels/charts/charts.tsx';
import { GpusPanel } from './panels/gpus/gpus.tsx';
import { Help } from './panels/help/help.tsx';
import { HostsPanel } from './panels/hosts/hosts.tsx';
import { JobsPanel } from './panels/jobs/jobs.tsx';
import { MetricsPanel } from './panels/metrics/metrics.tsx';
import { Picker } from './panels/metrics/picker.tsx';
import { ProcessDetails } from './panels/processes/details.tsx';
import { ProcessesPanel, Recipients } from './panels/processes/processes.tsx';
import { SlicesPanel } from './panels/slices/slices.tsx';
import { useScene, useStore } from './state/hooks.ts';
import type { Scene } from './state/scene.ts';
import type { Mode } from './state/view.ts';
import { Lines, type PanelPlace } from './widgets/panel.tsx';

/** Nobody reads as fast as this, so an earlier answer was already on its way. */
const GLANCE_MS = 50;

/** Tells the store once a question has been drawn for a moment. Until then no answer counts. */
export function useSeen(mode: Mode, isDrawn: boolean): void {
  const { dispatch } = useStore();
  useEffect(() => {
    if (mode.kind !== 'signal' || mode.isSeen || !isDrawn) return;
    const timer = setTimeout(dispatch, GLANCE_MS, { type: 'seen', mode });
    return () => {
      clearTimeout(timer);
    };
  }, [mode, isDrawn, dispatch]);
}

/** Each panel, with the parts of the scene that it shows. It is drawn again only when those change. */
export const PANEL_ELEMENTS: Record<PanelName, (scene: Scene, place: PanelPlace) => ReactNode> = {
  hosts: ({ fleet, view: { hostOrder, search, spanMs } }, place) =>
    fleet && (
      <HostsPanel
        key="hosts"
        {...place}
        hosts={fleet.hosts}
        job={fleet.onlyJob}
        order={hostOrder}
        {...{ search, spanMs }}
      />
    ),
  jobs: ({ fleet, view: { jobOrder, search } }, place) =>
    fleet && <JobsPanel key="jobs" {...place} jobs={fleet.jobs} order={jobOrder} search={search} />,
  gpus: ({ gpus, host, notes, view: { spanMs, precision } }, place) => (
    <GpusPanel key="gpus" {...place} {...{ gpus, host, notes, spanMs, precision }} />
  ),
  slices: ({ slices, subject, view: { spanMs, precision } }, place) => (
    <SlicesPanel
      key="slices"
      gpu={subject?.target.device.index}
      {...place}
      {...{ slices, spanMs, precision }}
    />
  ),
  charts: (
    { host, subject, gpus, feed: { isPaused }, view: { charts, overlay, rangeMs } },
    place,
  ) => (
    <ChartsPanel
      key="charts"
      charts={overlay ? [overlay] : charts}
      gpus={overlay ? gpus : undefined}
      {...place}
      {...{ host, subject, rangeMs, isPaused }}
    />
  ),
  metrics: ({ subject, metrics, view: { metricRow } }, place) => (
    <MetricsPanel key="metrics" {...place} {...{ subject, metrics, metricRow }} />
  ),
  processes: (
    { host, frame, processes, view: { sort, isReversed, filter, marked, commandShift, only } },
    place,
  ) => (
    <ProcessesPanel
      key="processes"
      isStale={Boolean(host.trouble)}
      {...place}
      {...{ frame, processes, sort, isReversed, filter, marked, commandShift, only }}
    />
  ),
};

function Body({ scene, whole }: { scene: Scene; whole: Area }) {
  const { view, subject, host, processes, panels } = scene;
  const { mode } = view;
  if (mode.kind === 'help')
    return <Help area={whole} row={mode.row} isFleet={Boolean(scene.fleet)} />;
  if (mode.kind === 'picker')
    return <Picker area={whole} chosen={view[mode.list]} {...{ mode, subject }} />;
  if (mode.kind === 'process')
    return <ProcessDetails area={whole} rows={processes.all} {...{ mode, host }} />;
  if (mode.kind === 'signal' && mode.processes.length > 1)
    return <Recipients area={whole} mode={mode} />;

  return layoutOf(scene, whole).map((band) => (
    <Box key={band[0]?.name} flexShrink={0}>
      {band.map(({ name, area }) =>
        PANEL_ELEMENTS[name](scene, { area, number: panels.indexOf(name) + 1 }),
      )}
    </Box>
  ));
}

/** The whole screen, which depends on nothing but the store and the theme. */
export function Screen() {
  const scene = useScene();
  const { width, height } = scene.size;
  const { header, body, footer, hasQuestion } = chromeOf(scene);
  useSeen(scene.view.mode, hasQuestion);
  return (
    <Box flexDirection="column" width={width} height={height}>
      <Lines width={width} lines={header} />
      <Box flexDirection="column" flexShrink={0} height={body.height}>
        {body.height > 0 && <Body scene={scene} whole={body} />}
      </Box>
      <Lines width={width} lines={footer} />
    </Box>
  );
}
