import { createHash } from 'node:crypto';
import { accessSync, constants, existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Env, removeIfAbandoned, run } from './process.ts';
import { requirementsOf } from './ray/requirements.ts';

export const versions = {
  kubernetes: '1.34.3',
  etcd: '3.6.5',
  go: '1.26',
  kwok: '0.8.0',
  kuberay: '1.8.0',
  kueue: '0.17.8',
  volcano: '1.14.1',
  helm: '4.2.0',
  actionlint: '1.7.12',
  krew: '0.4.3',
  kubeconform: '0.7.0',
  ray: '2.61.0',
} as const;

export type KubeRayVersion = typeof versions.kuberay | '1.5.0';

export type KueueVersion = typeof versions.kueue | '0.19.2';

export function cacheDirectory(): string {
  const { KUBECTL_RAY_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(KUBECTL_RAY_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'kubectl-ray'));
}

/** Each installs its tool unless it is cached, and gives the paths of what it brings. */
export const tools = {
  async kubernetes() {
    const { kubernetes } = versions;
    const directory = await fromCondaForge(`kubernetes-${kubernetes}`, [
      `kubernetes-server=${kubernetes}`,
      `kubernetes-client=${kubernetes}`,
    ]);
    const bin = (name: string) => join(directory, 'bin', name);
    return {
      apiServer: bin('kube-apiserver'),
      controllerManager: bin('kube-controller-manager'),
      scheduler: bin('kube-scheduler'),
      kubectl: bin('kubectl'),
    };
  },

  /**
   * conda-forge's is too old for the API server's watch cache, and without that every list by label reads
   * all objects from etcd, unlike on a real cluster.
   */
  async etcd() {
    const module = 'go.etcd.io/etcd/server/v3';
    const directory = await cached(`etcd-${versions.etcd}`, async (into) => {
      const go = await goIn(into);
      // `go install` refuses a module with replace directives; as a dependency, they are ignored.
      await go('mod', 'init', 'build');
      await go('get', `${module}@v${versions.etcd}`);
      await go('build', '-o', 'etcd', module);
    });
    return { etcd: join(directory, 'etcd') };
  },

  async kwok() {
    const directory = await fromGo('sigs.k8s.io/kwok', versions.kwok, ['/cmd/kwok'], {
      node: 'kustomize/stage/node/fast',
      pod: 'kustomize/stage/pod/fast',
    });
    const stages = ['node/node-initialize.yaml', 'pod/pod-ready.yaml', 'pod/pod-delete.yaml'];
    return { kwok: join(directory, 'kwok'), stages: stages.map((stage) => join(directory, stage)) };
  },

  async kuberay(version: KubeRayVersion = versions.kuberay) {
    const directory = await fromGo('github.com/ray-project/kuberay/ray-operator', version, [''], {
      crds: 'config/crd/bases',
    });
    return { operator: join(directory, 'ray-operator'), crds: join(directory, 'crds') };
  },

  async kueue(version: KueueVersion = versions.kueue) {
    const directory = await fromGo('sigs.k8s.io/kueue', version, ['/cmd/kueue'], {
      crds: 'config/components/crd/bases',
    });
    return { kueue: join(directory, 'kueue'), crds: join(directory, 'crds') };
  },

  /** Only its CRD: no scheduler runs. */
  async volcano() {
    const directory = await fromGo('volcano.sh/volcano', versions.volcano, [], {
      crds: 'config/crd/volcano/bases',
    });
    return { podGroupCrd: join(directory, 'crds', 'scheduling.volcano.sh_podgroups.yaml') };
  },

  async helm() {
    const directory = await fromCondaForge(`helm-${versions.helm}`, [`kubernetes-helm=${versions.helm}`]);
    return { helm: join(directory, 'bin', 'helm') };
  },

  async actionlint() {
    const directory = await fromCondaForge(`actionlint-${versions.actionlint}`, [
      `actionlint=${versions.actionlint}`,
      'shellcheck',
    ]);
    return {
      actionlint: join(directory, 'bin', 'actionlint'),
      shellcheck: join(directory, 'bin', 'shellcheck'),
    };
  },

  async krew() {
    const commands = ['/cmd/krew', '/cmd/validate-krew-manifest'];
    const directory = await fromGo('sigs.k8s.io/krew', versions.krew, commands);
    return { krew: join(directory, 'krew'), validateManifest: join(directory, 'validate-krew-manifest') };
  },

  /** The benchmark's peer for `validate`. */
  async kubeconform() {
    const directory = await fromGo('github.com/yannh/kubeconform', versions.kubeconform, [
      '/cmd/kubeconform',
    ]);
    return { kubeconform: join(directory, 'kubeconform') };
  },

  /** Our own program, in `cloud/`. Its `go.mod` names the release of Kubernetes' service controller. */
  cloud: async () => ({ cloud: await fromSources('cloud') }),

  /** Our own program, in `flux/`. Its `go.mod` names the release of Flux's apply library. */
  flux: async () => ({ flux: await fromSources('flux') }),

  /** Only `startRay` may run it. */
  async ray(version: string = process.env.RAY_VERSION || versions.ray) {
    const { python, packages } = requirementsOf(version);
    const base = await fromCondaForge(`python-${python}`, [`python=${python}`, 'pip']);
    const directory = await cached(`ray-${version}`, async (into) => {
      await run(join(base, 'bin', 'python'), ['-m', 'venv', into]);
      await run(join(into, 'bin', 'python'), ['-m', 'pip', 'install', '--no-input', ...packages]);
    });
    return { version, ray: join(directory, 'bin', 'ray'), python: join(directory, 'bin', 'python') };
  },
};

/** All that the tests on a cluster need. Real Ray is left to its own suite, and kubeconform to the benchmark. */
export async function installAll(): Promise<void> {
  const { ray: _ray, kubeconform: _kubeconform, flux, ...others } = tools;
  // The integration tests need this one too, and may be running.
  await flux();
  for (const install of Object.values(others)) await install();
  await tools.kuberay('1.5.0');
  await tools.kueue('0.19.2');
}

/** Builds a folder beside this file, and again whenever its sources change. */
async function fromSources(name: string): Promise<string> {
  const sources = fileURLToPath(new URL(name, import.meta.url));
  const directory = await cached(`${name}-${await hashOfFiles(sources)}`, async (into) => {
    const go = await goIn(into);
    await go('build', '-C', sources, '-buildvcs=false', '-o', join(into, name));
  });
  return join(directory, name);
}

async function hashOfFiles(directory: string): Promise<string> {
  const hash = createHash('sha256');
  for (const name of (await readdir(directory)).toSorted()) {
    if (/\.(go|mod|sum)$/.test(name)) hash.update(`${name}\0`).update(await readFile(join(directory, name)));
  }
  return hash.digest('hex').slice(0, 12);
}

/**
 * Fills a fresh directory and only then links it under its name, so a killed install is never taken for a
 * finished one and two at once do not collide. It is a link because a conda environment cannot be moved.
 */
async function cached(name: string, install: (directory: string) => Promise<void>): Promise<string> {
  const link = join(cacheDirectory(), name);
  if (existsSync(link)) return link;

  await mkdir(cacheDirectory(), { recursive: true });
  const directory = await mkdtemp(`${link}.`);
  const keep = removeIfAbandoned(directory);
  const started = Date.now();
  const elapsed = () => `${Math.round((Date.now() - started) / 1000)}s`;
  const say = (text: string) => process.stderr.write(`${text}\n`);
  say(`Installing ${name} in ${cacheDirectory()} (once; it can take a few minutes)`);
  const ticker = setInterval(() => say(`  still installing ${name} (${elapsed()})`), 20_000);
  try {
    await install(directory);
    // What is left of a link whose directory was deleted by hand.
    if (!existsSync(link)) await rm(link, { force: true });
    await symlink(basename(directory), link);
    say(`Installed ${name} in ${elapsed()}`);
  } catch (error) {
    await rm(directory, { recursive: true, force: true });
    if (!existsSync(link)) throw error;
  } finally {
    clearInterval(ticker);
    keep();
  }
  return link;
}

async function fromCondaForge(name: string, packages: string[]): Promise<string> {
  const directory = await cached(name, async (into) => {
    const conda = ['micromamba', 'mamba', 'conda'].map(findOnPath).find(Boolean);
    if (!conda) throw new Error(`installing ${name} needs micromamba, mamba or conda on PATH`);
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    await run(conda, ['create', '--yes', '--prefix', join(into, 'env'), ...channel, ...packages]);
  });
  return join(directory, 'env');
}

/** `manifests` names folders of the module to keep beside the programs, so that the two always match. */
function fromGo(module: string, version: string, commands: string[], manifests: Record<string, string> = {}) {
  return cached(`${basename(module)}-${version}`, async (into) => {
    const go = await goIn(into);
    if (commands.length > 0) await go('install', ...commands.map((path) => `${module}${path}@v${version}`));

    const source = JSON.parse(await go('mod', 'download', '-json', `${module}@v${version}`));
    for (const [name, path] of Object.entries(manifests)) {
      await mkdir(join(into, name));
      for (const file of await readdir(join(source.Dir, path))) {
        // Copying would carry over the module cache's read-only modes.
        if (file.endsWith('.yaml'))
          await writeFile(join(into, name, file), await readFile(join(source.Dir, path, file)));
      }
    }
  });
}

/** The benchmark times these, so they are optimised. The others take longer to optimise than they ever run. */
const BENCHMARKED = ['etcd-', 'kwok-', `ray-operator-${versions.kuberay}`, 'kubeconform-'];

/** Runs Go in `directory`, where it also installs. */
async function goIn(directory: string): Promise<(...args: string[]) => Promise<string>> {
  const { path, env } = await findGo();
  const isOptimised = BENCHMARKED.some((name) => basename(directory).startsWith(name));
  // No debug information, and less garbage collection in the compiler.
  const quick = {
    GOFLAGS: `'-gcflags=all=-dwarf=false${isOptimised ? '' : ' -N -l'}' -ldflags=-w`,
    GOGC: '400',
  };
  const options = {
    cwd: directory,
    env: { ...env, GOBIN: directory, GOWORK: 'off', CGO_ENABLED: '0', ...quick },
  };
  return (...args) => run(path, args, options);
}

async function findGo(): Promise<{ path: string; env: Env }> {
  const own = findOnPath('go');
  const found = own && /go(\d+\.\d+)/.exec(await run(own, ['version']).catch(() => ''))?.[1];
  if (own && found && found.localeCompare(versions.go, 'en', { numeric: true }) >= 0) {
    return { path: own, env: process.env };
  }
  const directory = await fromCondaForge(`go-${versions.go}`, [`go=${versions.go}`]);
  return { path: join(directory, 'bin', 'go'), env: { ...process.env, GOROOT: undefined } };
}

function findOnPath(name: string): string | undefined {
  const candidates = (process.env.PATH ?? '').split(delimiter).map((directory) => resolve(directory, name));
  return candidates.find((path) => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}
