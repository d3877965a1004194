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
      sha256: e15d5596e426bde56458c8e016670055ed040338b1d5f21c0e5512deacf9a3d5
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: kubectl-ray_darwin_arm64.tar.gz
      sha256: 61e1b8529fb369b5f6d5018ad0c0dcce7103e52b8ffd9f277508e98328f63b01
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: kubectl-ray_linux_amd64.tar.gz
      sha256: a65c0487d2ee23eb0b510f320070baab5d1123b68031e1861e09a47790bdd35f
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: kubectl-ray_linux_arm64.tar.gz
      sha256: f3aba4e6b27f0a8a34c5bd8d390345e320d9ed7cccc12302f023de3c7baa8449
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: kubectl-ray_windows_amd64.tar.gz
      sha256: dab55442520226bbbc8240e61b50b0e50e090a60a9d56a890aefe310b7c5c25d
      bin: kubectl-ray.exe
