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
      sha256: ea54edd0478adf98b6264195eb418da736d8a0f85fb76ed08c7ee0753fe56036
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: kubectl-ray_darwin_arm64.tar.gz
      sha256: b41991c72a8808327a07edf2480661d2cd65d23f4030f28c6482864e2499a442
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: kubectl-ray_linux_amd64.tar.gz
      sha256: 70c28fa05ba04edd17bfcf1cf0af30b2ab135f6c4e65fde9e7d5e5750e9a3986
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: kubectl-ray_linux_arm64.tar.gz
      sha256: ca939145e103b984cffbc25fb76e842913367cdd82fe141814ae1f53214e940f
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: kubectl-ray_windows_amd64.tar.gz
      sha256: 17a08dc7046d3a45a44a1a52dc2632581db7d27f848357c4c2604846ef0ef0d9
      bin: kubectl-ray.exe
