# config/default with clusterctl's variables. `make release-manifests` builds it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../default
  - credentials.yaml
patches:
  - target:
      kind: ServiceAccount
    patch: |
      - op: add
        path: /metadata/annotations
        value:
          eks.amazonaws.com/role-arn: ${BERTH_IAM_ROLE:=""}
  - target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --identity-secret-namespace=${BERTH_IDENTITY_SECRET_NAMESPACE:=capa-system}
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --create-node-roles=${CAPA_EKS_IAM:=false}
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --allow-additional-role-policies=${CAPA_EKS_ADD_ROLES:=false}
