apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: berth-leader-election
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: berth-leader-election
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: berth-leader-election
subjects:
  - kind: ServiceAccount
    name: berth-manager
