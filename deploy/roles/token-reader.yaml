# Optional: lets the plugin ask a Ray head that wants a token. It covers every Secret where it is bound.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-ray-token-reader
  labels:
    app.kubernetes.io/name: kubectl-ray
rules:
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get]
