// Writes deploy/dashboard.json, the Grafana dashboard.
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import * as common from '@grafana/grafana-foundation-sdk/common';
import * as grafana from '@grafana/grafana-foundation-sdk/dashboard';
import { DataqueryBuilder, PromQueryFormat } from '@grafana/grafana-foundation-sdk/prometheus';
import { PanelBuilder as Stat } from '@grafana/grafana-foundation-sdk/stat';
import { PanelBuilder as Table } from '@grafana/grafana-foundation-sdk/table';
import { PanelBuilder as Chart } from '@grafana/grafana-foundation-sdk/timeseries';
import { format, resolveConfig } from 'prettier';
import { IDLE_BELOW } from '../src/model/metrics/speed.ts';

export const DASHBOARD_FILE = resolve(import.meta.dirname, '../deploy/dashboard.json');

const SOURCE = { type: 'prometheus', uid: '${datasource}' };
const WHOLE = 'gpu_instance=""';

const series = (name: string, ...more: string[]) =>
  `gpmtop_${name}{${['instance=~"$instance"', ...more].join(', ')}}`;
const rate = (name: string, ...more: string[]) =>
  `rate(${series(`${name}_total`, ...more)}[$__rate_interval])`;

const query = (expr: string) => new DataqueryBuilder().datasource(SOURCE).refId('A').expr(expr);

/** Trouble is red from 1. */
function stat(title: string, expr: string, { unit = 'none', isTrouble = false } = {}) {
  const steps = [
    { value: null, color: 'text' },
    ...(isTrouble ? [{ value: 1, color: 'red' }] : []),
  ];
  return new Stat()
    .title(title)
    .datasource(SOURCE)
    .withTarget(query(expr).instant())
    .unit(unit)
    .thresholds(
      new grafana.ThresholdsConfigBuilder().mode(grafana.ThresholdsMode.Absolute).steps(steps),
    )
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(['lastNotNull']))
    .graphMode(common.BigValueGraphMode.None)
    .span(3)
    .height(4);
}

/** The value is shown only where it is given a heading. */
function table(title: string, expr: string, value?: { heading: string; unit: string }) {
  const options = {
    excludeByName: { Time: true, Value: !value },
    renameByName: value ? { Value: value.heading } : {},
  };
  const panel = new Table()
    .title(title)
    .datasource(SOURCE)
    .withTarget(query(expr).instant().format(PromQueryFormat.Table))
    .withTransformation({ id: 'organize', options })
    .span(12)
    .height(7);
  return value ? panel.overrideByName(value.heading, [{ id: 'unit', value: value.unit }]) : panel;
}

function chart(
  title: string,
  expr: string,
  unit: string,
  legend = '{{mig_profile}} {{gpu_instance}}',
) {
  return new Chart()
    .title(title)
    .datasource(SOURCE)
    .withTarget(query(expr).range().legendFormat(`{{instance}} GPU {{gpu}} ${legend}`))
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(false)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .unit(unit)
    .min(0)
    .span(8)
    .height(8);
}

const heldIdle = series('verdict', 'kind="holding"');
const owners = `group by (instance, gpu, gpu_instance, compute_instance, user, slurm_job, namespace, pod) (${series('owner_memory_bytes')})`;
const bothWays = (link: string) =>
  `${rate(`${link}_sent_bytes`, WHOLE)} + ${rate(`${link}_received_bytes`, WHOLE)}`;
const RATIO = 'percentunit';

// prettier-ignore
const ROWS = {
  Fleet: [
    stat('GPUs', `count(${series('device_healthy')})`),
    stat('Busy GPUs', `sum(${rate('busy_seconds', WHOLE)} >= bool ${IDLE_BELOW / 100})`),
    stat('Held but idle', `sum(${heldIdle})`).description('GPUs and slices.'),
    stat('Faulty GPUs', `sum(1 - ${series('device_healthy')})`, { isTrouble: true }),
    stat('Hung drivers', `sum(1 - ${series('driver_up')})`, { isTrouble: true }),
    stat('Exporters down', 'sum(1 - up{job="gpmtop", instance=~"$instance"})', { isTrouble: true }),
    stat('Tensor cores, of peak', `avg(${rate('tensor_peak_seconds', WHOLE)})`, { unit: 'percentunit' }),
    stat('Total power', `sum(${series('power_watts')})`, { unit: 'watt' }),
  ],
  Health: [
    table('Faults', `max by (instance, gpu, model, fault) (${series('device_fault')} == 1)`),
    table('Xid errors', `1000 * max by (instance, gpu, xid, meaning, remedy) (last_over_time(${series('xid_last_timestamp_seconds')}[$__range]))`, { heading: 'last', unit: 'dateTimeFromNow' }),
  ],
  'Owners (with serve --owners)': [
    table('Held, by owner', `count by (user, slurm_job, namespace, pod) (${owners})`, { heading: 'GPUs and slices', unit: 'none' }),
    table('Idle, by owner', `sum by (user, slurm_job, namespace, pod) (${owners} * on (instance, gpu, gpu_instance, compute_instance) group_left () ${heldIdle}) > 0`, { heading: 'GPUs and slices', unit: 'none' }),
  ],
  Work: [
    chart('SM activity, corrected', rate('sm_active_seconds'), RATIO).max(1),
    chart('SM activity, raw', series('raw_activity_ratio', 'metric="SM_UTIL"'), RATIO).max(1),
    chart('Busy time', rate('busy_seconds'), RATIO).max(1),
    chart('Tensor cores, share of peak', rate('tensor_peak_seconds'), 'percentunit'),
    chart('Memory traffic', rate('dram_bytes'), 'Bps'),
    chart('Memory used', series('memory_used_bytes'), 'bytes'),
  ],
  'Speed and links': [
    chart('Clock while busy', `${rate('work_cycles')} / (${rate('work_seconds')} > 0)`, 'hertz'),
    chart('Time throttled', `${rate('throttled_seconds')} > 0`, RATIO, '{{reason}}').max(1),
    chart('Power', series('power_watts'), 'watt'),
    chart('Temperature', series('temperature_celsius'), 'celsius'),
    chart('PCIe traffic, both ways', bothWays('pcie'), 'Bps'),
    chart('NVLink traffic, both ways', bothWays('nvlink'), 'Bps'),
  ],
};

export function dashboard() {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- older Grafanas cannot import its successor
  const builder = new grafana.DashboardBuilder('gpmtop')
    .uid('gpmtop')
    .tags(['gpu'])
    .time({ from: 'now-3h', to: 'now' })
    .refresh('1m')
    .tooltip(grafana.DashboardCursorSync.Crosshair)
    .withVariable(
      new grafana.DatasourceVariableBuilder('datasource').label('Source').type('prometheus'),
    )
    .withVariable(
      new grafana.QueryVariableBuilder('instance')
        .label('Hosts')
        .datasource(SOURCE)
        .query('label_values(gpmtop_driver_up, instance)')
        .refresh(grafana.VariableRefresh.OnTimeRangeChanged)
        .sort(grafana.VariableSort.NaturalAsc)
        .multi(true)
        .includeAll(true)
        .allValue('.+')
        .current({ text: 'All', value: '$__all' }),
    );
  let id = 0;
  for (const [title, panels] of Object.entries(ROWS)) {
    builder.withRow(new grafana.RowBuilder(title).id(++id));
    for (const panel of panels) builder.withPanel(panel.id(++id));
  }
  return JSON.stringify(builder.build());
}

if (process.argv[1] === import.meta.filename) {
  const options = { ...(await resolveConfig(DASHBOARD_FILE)), filepath: DASHBOARD_FILE };
  writeFileSync(DASHBOARD_FILE, await format(dashboard(), options));
}
