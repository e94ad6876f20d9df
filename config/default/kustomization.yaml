# Berth without clusterctl: kubectl apply --server-side -k config/default
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: berth-system
resources:
  - namespace.yaml
  - ../crd
  - ../rbac
  - ../manager
labels:
  - pairs:
      cluster.x-k8s.io/provider: infrastructure-berth
    includeTemplates: true
patches:
  # clusterctl move takes only kinds whose CRDs have this label.
  - target:
      kind: CustomResourceDefinition
    patch: |
      - op: add
        path: /metadata/labels/clusterctl.cluster.x-k8s.io
        value: ""
