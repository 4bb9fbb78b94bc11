import type { Details, Device } from '../model/frame.ts';
import { findFaults, type Fault } from '../model/health.ts';
import { fail, note, ok, type Diagnosis } from '../model/vendor.ts';
import { vendorNamed, vendorsFor } from '../vendors.ts';
import { representativeGpm } from './missing.ts';

function permissionFindings(device: Device): Diagnosis[] {
  const readings = {
    utilization: device.utilizationPercent,
    memory: device.memory.usedBytes,
    power: device.powerWatts,
    temperature: device.temperatureCelsius,
    processes: device.processes,
  };
  const denied = Object.entries(readings)
    .filter(([, reading]) => reading === 'no-permission' || reading === 'needs-root')
    .map(([name]) => name);
  return denied.length > 0 ? [note(`needs root: ${denied.join(', ')}`, 'sudo gpmtop')] : [];
}

const GENERAL_REMEDY =
  'see what `dmesg` says; then reboot, or stop its jobs and every gpmtop and reset the GPU';

function remedyFor(fault: Fault, device: Device): string {
  return (
    fault.remedy?.(device) ?? vendorNamed(device.vendor)?.remedyFor?.(device) ?? GENERAL_REMEDY
  );
}

/** What works on one GPU, from a whole window and the details that came before it. */
export function diagnoseDevice(device: Device, details: Details | undefined): Diagnosis[] {
  if (device.status === 'no-access') {
    return [
      note(
        'no access: a scheduler or container withholds it',
        'ask for it, as with `srun --gpus N` or `docker run --gpus all`',
      ),
    ];
  }
  if (device.isAsleep) {
    return [note('asleep, and not examined, so that it stays so', 'run this while a job uses it')];
  }
  const faults = findFaults(device).map((fault) =>
    fail(`${fault.name}: ${fault.meaning}`, remedyFor(fault, device)),
  );
  if (device.status === 'lost') return faults;
  const gpm = representativeGpm(device);
  return [
    ...vendorsFor(device.vendor).flatMap((vendor) => vendor.diagnose({ device, details, gpm })),
    ...permissionFindings(device),
    ...faults,
  ];
}

export function diagnoseDrivers(devices: readonly Device[]): Diagnosis[] {
  const byLibrary = new Map(
    devices.flatMap(({ vendor, details }) => (details ? [[vendor, details]] : [])),
  );
  return [...byLibrary].flatMap(([vendor, { library, driverVersion, apiVersion }]) => [
    ok(`${vendor} library: ${library ?? 'path unknown'}`),
    ok(`${vendor} driver ${driverVersion ?? 'unknown'}, API ${apiVersion ?? 'unknown'}`),
  ]);
}

/** The vendors that give no figures while another does. A library that is missing is no fault. */
export function diagnoseVendors(vendors: {
  warnings: readonly string[];
  missingDrivers: readonly string[];
}): Diagnosis[] {
  return [
    ...vendors.warnings.map((text) => fail(text)),
    ...vendors.missingDrivers.map((text) => note(text)),
  ];
}

export function diagnosePidNamespace(isHosts: boolean): Diagnosis {
  if (isHosts) return ok("PID namespace: the machine's own");
  return note(
    "PID namespace: a container's, so processes outside it have no user or command",
    'docker run --pid=host, or hostPID: true in Kubernetes',
  );
}
