# Written by `npm run package`, with the checksums of the archives of that run.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: ray
spec:
  version: v0.1.0
  shortDescription: Suspend, resume and inspect Ray workloads
  description: |
    Suspends RayClusters, RayJobs, RayServices and RayCronJobs so that their
    GPUs, quota and load balancers are given up, and resumes them as they were.
    It also shows their status, cleans up what was left behind, and validates
    manifests. It works with Kueue, and while the KubeRay operator is down.
  caveats: |
    For shell completion, name a directory on your PATH:
      kubectl ray link ~/.local/bin
    KubeRay's own plugin is called "ray" too. Its commands are handed on to
    its kubectl-ray, if that comes later on your PATH.
  platforms:
    - selector:
        matchLabels:
          os: darwin
          arch: amd64
      uri: kubectl-ray_darwin_amd64.tar.gz
      sha256: b8995a5c6b393af3ba5d29c08d5d8b37ba314872cade00c5dc935fc43c3d2b95
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: kubectl-ray_darwin_arm64.tar.gz
      sha256: 3dcf8fb64fed8f4dec9a8cb0ecac8e0c5b3aaf448b229c03135d002d29a6754e
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: kubectl-ray_linux_amd64.tar.gz
      sha256: 1312cc28e73df971fb30b66ec8428f2a757ab6d07fb71b63373c6c7b0aacda43
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: kubectl-ray_linux_arm64.tar.gz
      sha256: ab372569d7efde77e900c21ea2b8040e7a7bed5bb3ba176ae8a990c47ffb8b19
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: kubectl-ray_windows_amd64.tar.gz
      sha256: c66917bf0f1982279e42ecdc497b1f443061a4a9059d491f78f15383216440a2
      bin: kubectl-ray.exe
