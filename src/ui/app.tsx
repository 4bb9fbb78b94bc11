import { Box } from 'ink';
import { footerLines } from './footer.ts';
import { headerLines } from './header.ts';
import { isRoomy, layOut, type Area, type Size } from './layout.ts';
import { Help } from './overlays/help.tsx';
import { Picker } from './overlays/picker.tsx';
import { ClocksPanel } from './panels/clocks.tsx';
import { DevicesPanel } from './panels/devices.tsx';
import { MetricsPanel } from './panels/metrics.tsx';
import { ProcessesPanel } from './panels/processes.tsx';
import { SlicesPanel } from './panels/slices.tsx';
import { availablePanels } from './state/moves.ts';
import type { Scene } from './state/scene.ts';
import type { Theme } from './text/theme.ts';
import { Lines, ThemeContext } from './widgets/lines.tsx';

const COMPONENTS = {
  devices: DevicesPanel,
  slices: SlicesPanel,
  clocks: ClocksPanel,
  metrics: MetricsPanel,
  processes: ProcessesPanel,
};

/** The Devices panel needs this many lines to show one GPU, and has the first claim on them. */
const LEAST_BODY_LINES = 3;

function Body({ scene, whole }: { scene: Scene; whole: Area }) {
  const { mode, focus, isZoomed } = scene.view;
  if (mode.kind === 'help') return <Help area={whole} row={mode.row} />;
  if (mode.kind === 'picker')
    return <Picker area={whole} scene={scene} query={mode.query} row={mode.row} />;

  const content = {
    deviceLines: 1 + scene.gpus.rows.length + scene.notes.length,
    slices: scene.slices.rows.length,
    metrics: scene.metrics.length,
    hasGpm: scene.hasGpm,
  };
  const layout = layOut(
    whole,
    content,
    availablePanels(scene).includes(focus) ? focus : 'devices',
    isZoomed,
  );
  return layout.map((band) => (
    <Box key={band[0]?.name} flexShrink={0}>
      {band.map(({ name, area }) => {
        const Component = COMPONENTS[name];
        return <Component key={name} scene={scene} area={area} />;
      })}
    </Box>
  ));
}

/** The whole screen, which depends on nothing but its props. */
export function App({ scene, size, theme }: { scene: Scene; size: Size; theme: Theme }) {
  const { width, height } = size;
  // On a tiny terminal the title goes first, then the keys, and a banner last.
  const spare = Math.max(height - LEAST_BODY_LINES, height < 2 ? 1 : 0);
  const [title, ...banners] = headerLines(scene, width);
  const kept = banners.slice(0, Math.max(1, spare));
  const footer = footerLines(scene, width).slice(0, Math.max(0, spare - kept.length));
  const header = spare > kept.length + footer.length ? [title, ...kept] : kept;
  const body = {
    width,
    height: height - header.length - footer.length,
    isBoxed: isRoomy(size),
    isFocused: true,
  };
  return (
    <ThemeContext value={theme}>
      <Box flexDirection="column" width={width} height={height}>
        <Lines width={width} lines={header} />
        <Box flexDirection="column" flexShrink={0} height={body.height}>
          {body.height > 0 && <Body scene={scene} whole={body} />}
        </Box>
        <Lines width={width} lines={footer} />
      </Box>
    </ThemeContext>
  );
}
