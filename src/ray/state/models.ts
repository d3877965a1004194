/** The model of an accelerator, such as `H100`, from the labels that vendors and clouds put on Nodes. */
import type { Strings } from '../../model/objects.ts';
import { rayNameOf } from './accelerators.ts';

const GPU_LABELS = [
  'nvidia.com/gpu.product',
  'amd.com/gpu.product-name',
  'cloud.google.com/gke-accelerator',
  'karpenter.k8s.aws/instance-gpu-name',
  'eks.amazonaws.com/instance-gpu-name',
  'karpenter.azure.com/sku-gpu-name',
  'k8s.amazonaws.com/accelerator',
  'gpu.nvidia.com/class',
];
const TPU_LABEL = 'cloud.google.com/gke-tpu-accelerator';
const NEURON_LABELS = [
  'karpenter.k8s.aws/instance-accelerator-name',
  'eks.amazonaws.com/instance-accelerator-name',
];
/** GKE hands out parts of a GPU under the name of a whole one. */
const GKE_PARTITION = 'cloud.google.com/gke-gpu-partition-size';
const GKE_SHARING = 'cloud.google.com/gke-gpu-sharing-strategy';

export const MODEL_LABELS = [...GPU_LABELS, TPU_LABEL, ...NEURON_LABELS, GKE_PARTITION, GKE_SHARING];

const BRANDS = ['NVIDIA', 'TESLA', 'GEFORCE', 'QUADRO', 'AMD', 'INSTINCT', 'RADEON'];

/** `NVIDIA-H100-80GB-HBM3` and `nvidia-h100-80gb` are both `H100`: the words up to the first with a digit. */
function chipOf(product: string): string {
  const words = product
    .toUpperCase()
    .split(/[-_]/)
    .filter((word) => !BRANDS.includes(word));
  return words.slice(0, words.findIndex((word) => /\d/.test(word)) + 1 || undefined).join('-');
}

/** A part of a GPU is another model than the whole, so that the price of the whole does not apply to it. */
function gpuModel(resource: string, labels: Strings): string | undefined {
  const product = GPU_LABELS.map((label) => labels[label]).find((value) => value && chipOf(value));
  if (!product) return undefined;
  const slice = /mig-((?:\d+c\.)?\d+g\.\d+gb)/i.exec(`${resource} ${product}`)?.[1] ?? labels[GKE_PARTITION];
  const isShared = resource.endsWith('.shared') || product.endsWith('-SHARED') || labels[GKE_SHARING];
  return chipOf(product) + (slice ? `-MIG-${slice}` : '') + (isShared ? '-SHARED' : '');
}

/** `labels` are a Node's, or a Pod's node selector. */
export function modelOf(resource: string, labels: Strings = {}): string | undefined {
  if (rayNameOf(resource) === 'GPU') return gpuModel(resource, labels);
  if (rayNameOf(resource) === 'TPU')
    return labels[TPU_LABEL]?.replace(/^tpu/, 'TPU').replace(/-(podslice|slice|device)$/, '');
  const chip = resource.includes('neuron')
    ? NEURON_LABELS.map((label) => labels[label]).find(Boolean)
    : undefined;
  return chip && resource.endsWith('core') ? `${chip}-core` : chip;
}
