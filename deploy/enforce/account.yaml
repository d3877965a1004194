apiVersion: v1
kind: Namespace
metadata:
  name: kubectl-ray
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: enforce
  namespace: kubectl-ray
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-ray-enforce
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kubectl-ray-user
subjects:
  - kind: ServiceAccount
    name: enforce
    namespace: kubectl-ray
