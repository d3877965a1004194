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
      sha256: d1d5ee3d032f27c7394f4e860eb68dde2a43bcf25d5bb84dba9a49046e508cf4
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: kubectl-ray_darwin_arm64.tar.gz
      sha256: ba1b2ac97feaead6b0584debc1bcbc9db5d5df7d0f6400f4ed8681d41d64f226
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: kubectl-ray_linux_amd64.tar.gz
      sha256: d735ba8f82f56b15bf6c542ecdc86f273760f686a78ca38b70c69e0ff4726341
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: kubectl-ray_linux_arm64.tar.gz
      sha256: 201c1d59f7cbebbbf1b598ccf4673cd45717ce431621a980f3c535b004c039f0
      bin: kubectl-ray
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: kubectl-ray_windows_amd64.tar.gz
      sha256: 94b7cc1f513e983245c684c207b79e184ff417c98e27a72c8da1ada885fe1069
      bin: kubectl-ray.exe
