---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta2
  name: awspoolmachines.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AWSPoolMachine
    listKind: AWSPoolMachineList
    plural: awspoolmachines
    shortNames:
    - awspm
    singular: awspoolmachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.failureDomain
      name: Zone
      type: string
    - jsonPath: .status.subnetID
      name: Subnet
      type: string
    - jsonPath: .status.instanceType
      name: Type
      type: string
    - jsonPath: .status.market
      name: Market
      type: string
    - jsonPath: .status.upToDate
      name: Up-to-date
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: |-
          AWSPoolMachine is one instance of an AWSMachinePool. Berth makes it, and Cluster API gives it a Machine.
          Its status is no subresource, so that one write makes it and `clusterctl move` keeps all of it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec names the instance.
            properties:
              providerID:
                description: providerID is the id that the instance's Node has.
                maxLength: 512
                type: string
                x-kubernetes-validations:
                - message: providerID cannot change
                  rule: self == oldSelf
            required:
            - providerID
            type: object
          status:
            description: status is the instance as last seen.
            properties:
              failureDomain:
                description: failureDomain is the name of its zone.
                type: string
              initialization:
                description: initialization tells Cluster API that the instance exists.
                properties:
                  provisioned:
                    description: provisioned is true from the time that the group
                      or nodegroup first exists.
                    type: boolean
                type: object
              instanceType:
                description: instanceType is its EC2 instance type.
                type: string
              market:
                description: market is how it was bought.
                enum:
                - OnDemand
                - Spot
                - CapacityBlock
                type: string
              subnetID:
                description: subnetID is its subnet.
                type: string
              upToDate:
                description: upToDate says that it runs the pool's configuration,
                  in one of the pool's subnets.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
