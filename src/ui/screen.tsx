import { Box } from 'ink';
import { createElement, useEffect, type ReactNode } from 'react';
import { buildChrome, placePanels } from './chrome.ts';
import type { Area, PanelName } from './layout.ts';
import { AnswerPanel } from './panels/answer/answer.tsx';
import { ChartsPanel } from './panels/charts/charts.tsx';
import { EventsPanel } from './panels/events/events.tsx';
import { GpusPanel } from './panels/gpus/gpus.tsx';
import { Page } from './panels/help/page.tsx';
import { HostsPanel } from './panels/hosts/hosts.tsx';
import { JobsPanel, Recipients } from './panels/jobs/jobs.tsx';
import { MetersPanel } from './panels/meters/meters.tsx';
import { MetricsPanel } from './panels/metrics/metrics.tsx';
import { Picker } from './panels/metrics/picker.tsx';
import { ProcessDetails } from './panels/processes/details.tsx';
import { useStore, useViewModel } from './state/hooks.ts';
import type { Mode } from './state/ui-state.ts';
import type { ViewModel } from './state/view-model.ts';
import { Lines } from './widgets/panel.tsx';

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

const PANELS: Record<PanelName, (props: { area: Area }) => ReactNode> = {
  hosts: HostsPanel,
  gpus: GpusPanel,
  answer: AnswerPanel,
  charts: ChartsPanel,
  meters: MetersPanel,
  jobs: JobsPanel,
  metrics: MetricsPanel,
  events: EventsPanel,
};

function Body({ model, area }: { model: ViewModel; area: Area }) {
  const { mode } = model.ui;
  if (mode.kind === 'help' || mode.kind === 'explain') return <Page {...{ area, mode }} />;
  if (mode.kind === 'picker') return <Picker {...{ area, mode }} />;
  if (mode.kind === 'process') return <ProcessDetails {...{ area, mode, model }} />;
  if (mode.kind === 'signal' && mode.processes.length > 1)
    return <Recipients {...{ area, mode }} />;

  return Object.entries(placePanels(model, area)).map(([name, own]) => (
    <Box key={name} position="absolute" marginLeft={own.x} marginTop={own.y - area.y}>
      {createElement(PANELS[name as PanelName], { area: own })}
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
