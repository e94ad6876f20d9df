apiVersion: v1
kind: ServiceAccount
metadata:
  name: berth-manager
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: berth-manager
subjects:
  - kind: ServiceAccount
    name: berth-manager
