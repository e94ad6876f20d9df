# For installs in which Berth runs every pool, and CAPA none. With its gate off, CAPA writes no bootstrap data for the
# EKSConfig or NodeadmConfig of a MachinePool. ../hand-over has no such limit: see docs/book/src/switching.md before you change over.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  # This takes the CRDs out of the file, not out of a cluster. Before a tool that prunes sees the
  # result, protect them as docs/book/src/switching.md says: deleting one deletes every pool.
  - target:
      kind: CustomResourceDefinition
      name: aws(managed)?machinepools\.infrastructure\.cluster\.x-k8s\.io
    patch: |
      $patch: delete
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: both
  - patch: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata:
        name: capa-mutating-webhook-configuration
      webhooks:
        - {name: default.awsmachinepool.infrastructure.cluster.x-k8s.io, $patch: delete}
        - {name: default.awsmanagedmachinepool.infrastructure.cluster.x-k8s.io, $patch: delete}
  - patch: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata:
        name: capa-validating-webhook-configuration
      webhooks:
        - {name: validation.awsmachinepool.infrastructure.cluster.x-k8s.io, $patch: delete}
        - {name: validation.awsmanagedmachinepool.infrastructure.cluster.x-k8s.io, $patch: delete}
  # A second --feature-gates adds to the first, so CAPA's other gates keep their variables.
  - target:
      kind: Deployment
      name: capa-controller-manager
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --feature-gates=MachinePool=false
