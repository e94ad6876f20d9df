# Apply this to CAPA's infrastructure-components.yaml. CAPA goes on running every pool that is not handed over.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  # This keeps Berth's CRDs by taking CAPA's out of the file, not out of a cluster. Before a tool that prunes
  # sees the result, protect them as docs/book/src/switching.md says: deleting one deletes every pool.
  - target:
      kind: CustomResourceDefinition
      name: aws(managed)?machinepools\.infrastructure\.cluster\.x-k8s\.io
    patch: |
      $patch: delete
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: both
  # The entries must stay: without them, `berth manager --pools=auto` runs every pool.
  - patch: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata:
        name: capa-mutating-webhook-configuration
      webhooks:
        - name: default.awsmachinepool.infrastructure.cluster.x-k8s.io
          matchConditions:
            - name: not-handed-over
              expression: object.metadata.?annotations[?'cluster.x-k8s.io/paused'].orValue('') != 'berth'
        - name: default.awsmanagedmachinepool.infrastructure.cluster.x-k8s.io
          matchConditions:
            - name: not-handed-over
              expression: object.metadata.?annotations[?'cluster.x-k8s.io/paused'].orValue('') != 'berth'
  - patch: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata:
        name: capa-validating-webhook-configuration
      webhooks:
        - name: validation.awsmachinepool.infrastructure.cluster.x-k8s.io
          matchConditions:
            - name: not-handed-over
              expression: object.metadata.?annotations[?'cluster.x-k8s.io/paused'].orValue('') != 'berth'
        - name: validation.awsmanagedmachinepool.infrastructure.cluster.x-k8s.io
          matchConditions:
            - name: not-handed-over
              expression: object.metadata.?annotations[?'cluster.x-k8s.io/paused'].orValue('') != 'berth'
