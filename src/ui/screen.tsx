import { Box } from 'ink';
import { createElement, useEffect, type ReactNode } from 'react';
import { buildChrome, placePanels } from './chrome.ts';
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
import { useStore, useViewModel } from './state/hooks.ts';
import type { Mode } from './state/ui-state.ts';
import type { ViewModel } from './state/view-model.ts';
import { Lines, type PanelPlace } from './widgets/panel.tsx';

/** Nobody reads as fast as this, so an earlier answer was already on its way. */
const MIN_SHOWN_MS = 50;

/** Tells the store once a question has been drawn for a moment. Until then no answer counts. */
function useSeen(mode: Mode, isDrawn: boolean): void {
  const { dispatch } = useStore();
  useEffect(() => {
    if (mode.kind !== 'signal' || mode.isSeen || !isDrawn) return;
    const timer = setTimeout(dispatch, MIN_SHOWN_MS, { type: 'seen', mode });
    return () => {
      clearTimeout(timer);
    };
  }, [mode, isDrawn, dispatch]);
}

const PANELS: Record<PanelName, (place: PanelPlace) => ReactNode> = {
  hosts: HostsPanel,
  jobs: JobsPanel,
  gpus: GpusPanel,
  slices: SlicesPanel,
  charts: ChartsPanel,
  metrics: MetricsPanel,
  processes: ProcessesPanel,
};

function Body({ model, area }: { model: ViewModel; area: Area }) {
  const { ui, host, processes, panels } = model;
  const { mode } = ui;
  if (mode.kind === 'help') return <Help row={mode.row} {...{ area, model }} />;
  if (mode.kind === 'picker') return <Picker {...{ area, mode }} />;
  if (mode.kind === 'process')
    return <ProcessDetails rows={processes.all} {...{ area, mode, host }} />;
  if (mode.kind === 'signal' && mode.processes.length > 1)
    return <Recipients {...{ area, mode }} />;

  return placePanels(model, area).map((band) => (
    <Box key={band[0]?.name} flexShrink={0}>
      {band.map(({ name, area }) =>
        createElement(PANELS[name], { key: name, area, number: panels.indexOf(name) + 1 }),
      )}
    </Box>
  ));
}

/** The whole screen, which depends on nothing but the store and the theme. */
export function Screen() {
  const model = useViewModel();
  const { width, height } = model.size;
  const { header, body, footer, hasQuestion } = buildChrome(model);
  useSeen(model.ui.mode, hasQuestion);
  return (
    <Box flexDirection="column" width={width} height={height}>
      <Lines width={width} lines={header} />
      <Box flexDirection="column" flexShrink={0} height={body.height}>
        {body.height > 0 && <Body model={model} area={body} />}
      </Box>
      <Lines width={width} lines={footer} />
    </Box>
  );
}
