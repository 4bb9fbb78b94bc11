import { accessSync, constants } from 'node:fs';
import { Failure } from '../base/errors.ts';
import type { Device } from '../model/frame.ts';
import { mapReading } from '../model/reading.ts';
import type { Narrow } from '../model/vendor.ts';
import { listCards, readUuid } from './cards.ts';
import { listKfdNodes, type KfdNode } from './rocm.ts';

/** What ROCm numbers: a GPU, or each partition of one. */
type Agent = Pick<KfdNode, 'pciBusId' | 'partition' | 'uuid'>;

function mayOpen({ renderNode }: KfdNode): boolean {
  try {
    accessSync(`/dev/dri/${renderNode}`, constants.R_OK | constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** ROCm leaves out those that it cannot open. gpmtop itself may have been given none. */
function listAgents(): Agent[] {
  const cards = listCards().filter(({ vendor }) => vendor === 'AMD');
  const nodes = listKfdNodes(cards);
  if (nodes.length > 0) return nodes.some(mayOpen) ? nodes.filter(mayOpen) : nodes;
  return cards.map((card) => ({ pciBusId: card.pciBusId, partition: 0, uuid: readUuid(card) }));
}

function agentNamed(agents: readonly Agent[], entry: string): Agent | undefined {
  if (/^\d+$/.test(entry)) return agents[Number(entry)];
  const [agent, another] = agents.filter(
    ({ uuid }) => /^GPU-./i.test(entry) && uuid?.toLowerCase().startsWith(entry.toLowerCase()),
  );
  return another ? undefined : agent;
}

/** As in ROCm, an invalid entry hides itself and all after it. */
function chosenBy(name: string, list: string, agents: Agent[], notify: (note: string) => void) {
  const chosen = new Set<Agent>();
  for (const entry of list.split(',').map((each) => each.trim())) {
    const agent = agentNamed(agents, entry);
    if (!agent && chosen.size === 0) throw new Failure(`${name}="${list}" leaves no GPU visible`);
    if (!agent && entry) notify(`${name} ends at "${entry}", which names no one GPU.`);
    if (!agent) break;
    chosen.add(agent);
  }
  return [...chosen];
}

function narrowed(device: Device, agents: readonly Agent[]): Device[] {
  const own = agents.filter(({ pciBusId }) => pciBusId === device.pciBusId);
  if (own.length === 0) return [];
  const isChosen = (id = 0) => own.some(({ partition }) => partition === id);
  const slices = device.slices.filter(({ gpuInstanceId }) => isChosen(gpuInstanceId));
  const processes = mapReading(device.processes, (all) =>
    all.filter(({ slice }) => isChosen(slice?.gpuInstanceId)),
  );
  return [{ ...device, slices, processes }];
}

/** The runtime's variable chooses first, and HIP's chooses among what that leaves. */
export function visibleOnly(
  env: NodeJS.ProcessEnv,
  notify: (note: string) => void,
): Narrow | undefined {
  const { ROCR_VISIBLE_DEVICES: rocr, HIP_VISIBLE_DEVICES: hip, CUDA_VISIBLE_DEVICES: cuda } = env;
  const all = rocr !== undefined || hip || cuda ? listAgents() : [];
  if (all.length === 0) return undefined;

  function choose(devices: readonly Device[]): Agent[] {
    const left = rocr === undefined ? all : chosenBy('ROCR_VISIBLE_DEVICES', rocr, all, notify);
    if (hip) return chosenBy('HIP_VISIBLE_DEVICES', hip, left, notify);
    // HIP obeys CUDA's variable too, but beside NVIDIA's cards it is surely meant for those.
    if (cuda && !devices.some(({ vendor }) => vendor === 'NVIDIA'))
      return chosenBy('CUDA_VISIBLE_DEVICES', cuda, left, notify);
    return rocr === undefined ? [] : left;
  }

  let visible: Agent[] | undefined;
  return (frame) => {
    const agents = (visible ??= choose(frame.devices));
    return { ...frame, devices: frame.devices.flatMap((device) => narrowed(device, agents)) };
  };
}
