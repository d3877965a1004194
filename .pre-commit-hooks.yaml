- id: kubectl-ray-validate
  name: kubectl ray validate
  description: Finds what Kubernetes, KubeRay, Kueue or Ray would refuse in Ray manifests.
  entry: kubectl-ray validate
  language: node
  files: \.ya?ml$
  require_serial: true
