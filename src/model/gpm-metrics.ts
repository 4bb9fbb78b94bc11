/** One GPM metric. Ids and names are NVML's. */
export interface GpmMetric {
  id: number;
  name: string;
  unit: '%' | 'MiB/s' | '#' | 'C/R';
  group: string;
  meaning: string;
  /** A ratio of SM cycles, which therefore has a corrected value. */
  isSm: boolean;
}

type Row = [id: number, name: string, meaning: string, unit?: GpmMetric['unit']];

function group(name: string, unit: GpmMetric['unit'], rows: Row[]): GpmMetric[] {
  return rows.map(([id, metricName, meaning, ownUnit]) => ({
    id,
    name: metricName,
    unit: ownUnit ?? unit,
    group: name,
    meaning,
    isSm: id >= 2 && id <= 13 && id !== 10,
  }));
}

function numbered(count: number, rows: (n: number) => Row[]): Row[] {
  return Array.from({ length: count }, (_, n) => rows(n)).flat();
}

function engines(firstId: number, count: number, name: string, kind: string): Row[] {
  return numbered(count, (n) => [[firstId + n, `${name}_${n}_UTIL`, `Activity of ${kind} ${n}`]]);
}

function nvlinkTraffic(n: number): Row[] {
  const id = n < 18 ? 62 + 2 * n : 212 + 2 * (n - 18);
  return [
    [id, `NVLINK_L${n}_RX_PER_SEC`, `Bytes received over NVLink ${n}`],
    [id + 1, `NVLINK_L${n}_TX_PER_SEC`, `Bytes sent over NVLink ${n}`],
  ];
}

function c2cTraffic(firstId: number, name: string, link: string): Row[] {
  return [
    [firstId, `${name}_TOTAL_TX_PER_SEC`, `Bytes sent over ${link}, with protocol overhead`],
    [firstId + 1, `${name}_TOTAL_RX_PER_SEC`, `Bytes received over ${link}, with overhead`],
    [firstId + 2, `${name}_DATA_TX_PER_SEC`, `Payload sent over ${link}`],
    [firstId + 3, `${name}_DATA_RX_PER_SEC`, `Payload received over ${link}`],
  ];
}

function cache(firstId: number, name: string, memory: string): Row[] {
  return [
    [firstId, `${name}_CACHE_HIT`, `Accesses to ${memory} that hit the cache`],
    [firstId + 1, `${name}_CACHE_MISS`, `Accesses to ${memory} that missed the cache`],
  ];
}

function contextSwitches(n: number): Row[] {
  const [id, name, engine] = [170 + 5 * n, `GR${n}_CTXSW`, `graphics engine ${n}`];
  return [
    [id, `${name}_CYCLES_ELAPSED`, `Cycles counted by the context switcher of ${engine}`],
    [id + 1, `${name}_CYCLES_ACTIVE`, `Cycles that ${engine} spent switching contexts`],
    [id + 2, `${name}_REQUESTS`, `Context switches asked of ${engine}`],
    [id + 3, `${name}_CYCLES_PER_REQ`, `Cycles for each context switch on ${engine}`, 'C/R'],
    [id + 4, `${name}_ACTIVE_PCT`, `Share of cycles that ${engine} spent switching`, '%'],
  ];
}

/** Every ratio and rate that GPM has, by id. Its totals since boot (ids from 248) are left out. */
export const GPM_METRICS: readonly GpmMetric[] = [
  ...group('Activity', '%', [
    [1, 'GRAPHICS_UTIL', 'Any work was running, on however few SMs'],
    [2, 'SM_UTIL', 'An SM had at least one warp, averaged over all SMs'],
    [3, 'SM_OCCUPANCY', 'Warps resident, against the most that the SMs can hold'],
  ]),
  ...group('Pipes', '%', [
    [4, 'INTEGER_UTIL', 'Activity of the integer pipe'],
    [11, 'FP64_UTIL', 'Activity of the double-precision pipe, without tensor cores'],
    [12, 'FP32_UTIL', 'Activity of the single-precision pipe, without tensor cores'],
    [13, 'FP16_UTIL', 'Activity of the half-precision pipe, without tensor cores'],
  ]),
  ...group('Tensor', '%', [
    [5, 'ANY_TENSOR_UTIL', 'Activity of the tensor cores, in any precision'],
    [6, 'DFMA_TENSOR_UTIL', 'Tensor cores on double-precision fused multiply-adds'],
    [7, 'HMMA_TENSOR_UTIL', 'Tensor cores on half-precision matrix multiplications'],
    [8, 'DMMA_TENSOR_UTIL', 'Tensor cores on double-precision matrix multiplications'],
    [9, 'IMMA_TENSOR_UTIL', 'Tensor cores on integer matrix multiplications'],
  ]),
  ...group('DRAM', '%', [[10, 'DRAM_BW_UTIL', 'Device memory traffic, against peak bandwidth']]),
  ...group('PCIe', 'MiB/s', [
    [20, 'PCIE_TX_PER_SEC', 'Bytes sent by the GPU over PCIe'],
    [21, 'PCIE_RX_PER_SEC', 'Bytes received by the GPU over PCIe'],
  ]),
  ...group('Video', '%', [
    ...engines(30, 8, 'NVDEC', 'video decoder'),
    ...engines(40, 8, 'NVJPG', 'JPEG decoder'),
    ...engines(50, 2, 'NVOFA', 'optical flow engine'),
    ...engines(166, 4, 'NVENC', 'video encoder'),
  ]),
  ...group('NVLink', 'MiB/s', [
    [60, 'NVLINK_TOTAL_RX_PER_SEC', 'Bytes received over all NVLinks'],
    [61, 'NVLINK_TOTAL_TX_PER_SEC', 'Bytes sent over all NVLinks'],
    ...numbered(36, nvlinkTraffic),
  ]),
  ...group('C2C', 'MiB/s', [
    ...c2cTraffic(100, 'C2C', 'all chip-to-chip links'),
    ...numbered(14, (n) => c2cTraffic(104 + 4 * n, `C2C_LINK${n}`, `chip-to-chip link ${n}`)),
  ]),
  ...group('Cache', '%', [
    ...cache(160, 'HOSTMEM', 'host memory'),
    ...cache(162, 'PEERMEM', "another GPU's memory"),
    ...cache(164, 'DRAM', 'device memory'),
  ]),
  ...group('Contexts', '#', numbered(8, contextSwitches)),
].sort((a, b) => a.id - b.id);

export const SM_METRICS = GPM_METRICS.filter((metric) => metric.isSm);
