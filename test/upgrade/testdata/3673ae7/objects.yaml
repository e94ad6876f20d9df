---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  generation: 1
  name: test
  namespace: kubeadm
  uid: b09cf70c-0237-4312-a0f2-14e3058a8555
spec:
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AWSCluster
    name: test
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:19Z"
    message: ""
    reason: Initialized
    status: "True"
    type: ControlPlaneInitialized
  initialization:
    controlPlaneInitialized: true
    infrastructureProvisioned: true
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  generation: 1
  name: managed
  namespace: eks
  uid: 99ec6439-cf0f-4d59-b607-aee7adad820c
spec:
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: AWSManagedControlPlane
    name: managed
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AWSManagedCluster
    name: managed
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:19Z"
    message: ""
    reason: Initialized
    status: "True"
    type: ControlPlaneInitialized
  initialization:
    controlPlaneInitialized: true
    infrastructureProvisioned: true
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSCluster
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: test
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: 73edd67e-43f7-40b0-92f4-bf71b42cc139
spec:
  additionalTags:
    env: prod
  network:
    subnets:
    - availabilityZone: us-east-1a
      cidrBlock: 10.0.0.0/20
      id: subnet-00000000200000003
      isPublic: false
      resourceID: subnet-00000000200000003
      tags:
        Name: test-private-a
    - availabilityZone: us-east-1b
      cidrBlock: 10.0.32.0/20
      id: subnet-00000000200000007
      isPublic: false
      resourceID: subnet-00000000200000007
      tags:
        Name: test-private-b
    - availabilityZone: us-east-1c
      cidrBlock: 10.0.64.0/20
      id: subnet-0000000020000000b
      isPublic: false
      resourceID: subnet-0000000020000000b
      tags:
        Name: test-private-c
    - availabilityZone: us-east-1a
      cidrBlock: 10.0.16.0/20
      id: subnet-00000000200000005
      isPublic: true
      resourceID: subnet-00000000200000005
      tags:
        Name: test-public-a
    - availabilityZone: us-east-1b
      cidrBlock: 10.0.48.0/20
      id: subnet-00000000200000009
      isPublic: true
      resourceID: subnet-00000000200000009
      tags:
        Name: test-public-b
    - availabilityZone: us-east-1c
      cidrBlock: 10.0.80.0/20
      id: subnet-0000000020000000d
      isPublic: true
      resourceID: subnet-0000000020000000d
      tags:
        Name: test-public-c
    vpc:
      id: vpc-00000000200000001
  region: us-east-1
  s3Bucket:
    name: bootstrap
status:
  networkStatus:
    securityGroups:
      bastion:
        id: sg-00000000200000013
        name: bastion
      cluster:
        id: sg-00000000200000012
        name: cluster
      lb:
        id: sg-00000000200000010
        name: lb
      node:
        id: sg-0000000020000000f
        name: node
      node-eks-additional:
        id: sg-00000000200000011
        name: node-eks-additional
  ready: true
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AWSManagedControlPlane
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: managed
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: managed
    uid: 99ec6439-cf0f-4d59-b607-aee7adad820c
  uid: f8f116ad-3fdc-4db1-9daa-d5444cc50da5
spec:
  eksClusterName: eks_managed
  network:
    subnets:
    - availabilityZone: us-east-1a
      cidrBlock: 10.0.0.0/20
      id: subnet-00000000200000016
      isPublic: false
      resourceID: subnet-00000000200000016
      tags:
        Name: managed-private-a
    - availabilityZone: us-east-1b
      cidrBlock: 10.0.32.0/20
      id: subnet-0000000020000001a
      isPublic: false
      resourceID: subnet-0000000020000001a
      tags:
        Name: managed-private-b
    - availabilityZone: us-east-1c
      cidrBlock: 10.0.64.0/20
      id: subnet-0000000020000001e
      isPublic: false
      resourceID: subnet-0000000020000001e
      tags:
        Name: managed-private-c
    - availabilityZone: us-east-1a
      cidrBlock: 10.0.16.0/20
      id: subnet-00000000200000018
      isPublic: true
      resourceID: subnet-00000000200000018
      tags:
        Name: managed-public-a
    - availabilityZone: us-east-1b
      cidrBlock: 10.0.48.0/20
      id: subnet-0000000020000001c
      isPublic: true
      resourceID: subnet-0000000020000001c
      tags:
        Name: managed-public-b
    - availabilityZone: us-east-1c
      cidrBlock: 10.0.80.0/20
      id: subnet-00000000200000020
      isPublic: true
      resourceID: subnet-00000000200000020
      tags:
        Name: managed-public-c
    vpc:
      id: vpc-00000000200000014
  region: us-east-1
  version: v1.33
status:
  networkStatus:
    securityGroups:
      bastion:
        id: sg-00000000200000026
        name: bastion
      cluster:
        id: sg-00000000200000025
        name: cluster
      lb:
        id: sg-00000000200000023
        name: lb
      node:
        id: sg-00000000200000022
        name: node
      node-eks-additional:
        id: sg-00000000200000024
        name: node-eks-additional
  ready: true
---
apiVersion: v1
data:
  format: aWduaXRpb24=
  value: eyJpZ25pdGlvbiI6eyJ2ZXJzaW9uIjoiMy40LjAifX0=
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: ignition-bootstrap
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: bcb1b5f1-1ea3-46c9-9bf3-ba4a3bc80221
type: cluster.x-k8s.io/secret
---
apiVersion: v1
data:
  format: Y2xvdWQtY29uZmln
  value: I2Nsb3VkLWNvbmZpZwpydW5jbWQ6IFtrdWJlYWRtIGpvaW5dCg==
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: looked-up-bootstrap
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: e23ccefa-4f72-4831-8b0b-0e4a0d288f1f
type: cluster.x-k8s.io/secret
---
apiVersion: v1
data:
  format: Y2xvdWQtY29uZmln
  value: I2Nsb3VkLWNvbmZpZwpydW5jbWQ6IFtrdWJlYWRtIGpvaW5dCg==
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: metadata-tags-bootstrap
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: 8d958114-1b74-47d8-b7ea-3f3cb3ce19f8
type: cluster.x-k8s.io/secret
---
apiVersion: v1
data:
  format: Y2xvdWQtY29uZmln
  value: I2Nsb3VkLWNvbmZpZwpydW5jbWQ6IFtrdWJlYWRtIGpvaW5dCg==
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: mixed-bootstrap
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: 8e23b40c-6b9e-4c41-9bab-d6c69e6d2169
type: cluster.x-k8s.io/secret
---
apiVersion: v1
data:
  format: Y2xvdWQtY29uZmln
  value: I2Nsb3VkLWNvbmZpZwpydW5jbWQ6IFtrdWJlYWRtIGpvaW5dCg==
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: refreshing-bootstrap
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: 9fd9a3ef-4e5c-49fa-88af-21b6db6c77cd
type: cluster.x-k8s.io/secret
---
apiVersion: v1
data:
  format: Y2xvdWQtY29uZmln
  value: I2Nsb3VkLWNvbmZpZwpydW5jbWQ6IFtrdWJlYWRtIGpvaW4gLS10b2tlbiBzZWNvbmQuMDEyMzQ1Njc4OWFiY2RlZl0K
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: rich-bootstrap
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: a10a78f6-59a8-4e39-9fed-418852218641
type: cluster.x-k8s.io/secret
---
apiVersion: v1
data:
  format: Y2xvdWQtY29uZmln
  value: dG9rZW4gb2YgQ0FQQSdz
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: workers-bootstrap
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: ba83074d-c579-469a-aaa8-dc6e017561b8
type: cluster.x-k8s.io/secret
---
apiVersion: v1
data:
  format: Y2xvdWQtY29uZmln
  value: TUlNRS1WZXJzaW9uOiAxLjAKQ29udGVudC1UeXBlOiBtdWx0aXBhcnQvbWl4ZWQ7IGJvdW5kYXJ5PSIvLyIKCi0tLy8KQ29udGVudC1UeXBlOiBhcHBsaWNhdGlvbi9ub2RlLmVrcy5hd3MKCmFwaVZlcnNpb246IG5vZGUuZWtzLmF3cy92MWFscGhhMQpraW5kOiBOb2RlQ29uZmlnCgotLS8vLS0K
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: custom-image-bootstrap
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: managed
    uid: 99ec6439-cf0f-4d59-b607-aee7adad820c
  uid: f7dafb10-6bbb-4299-b72b-0b8e5506b469
type: cluster.x-k8s.io/secret
---
apiVersion: v1
data:
  format: Y2xvdWQtY29uZmln
  value: I2Nsb3VkLWNvbmZpZwpydW5jbWQ6IFtrdWJlYWRtIGpvaW5dCg==
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: from-ssm-bootstrap
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: managed
    uid: 99ec6439-cf0f-4d59-b607-aee7adad820c
  uid: 32198b3f-863b-4095-95eb-c72555adc092
type: cluster.x-k8s.io/secret
---
apiVersion: v1
data:
  format: Y2xvdWQtY29uZmln
  value: I2Nsb3VkLWNvbmZpZwpydW5jbWQ6IFtrdWJlYWRtIGpvaW5dCg==
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: moving-bootstrap
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: managed
    uid: 99ec6439-cf0f-4d59-b607-aee7adad820c
  uid: 81ecfa2c-1fda-4fe6-aef2-2d670371f46b
type: cluster.x-k8s.io/secret
---
apiVersion: v1
data:
  format: Y2xvdWQtY29uZmln
  value: I2Nsb3VkLWNvbmZpZwpydW5jbWQ6IFtrdWJlYWRtIGpvaW5dCg==
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: plain-bootstrap
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: managed
    uid: 99ec6439-cf0f-4d59-b607-aee7adad820c
  uid: c0723d92-d1a4-4b95-ae36-eb69d8aff746
type: cluster.x-k8s.io/secret
---
apiVersion: v1
data:
  format: Y2xvdWQtY29uZmln
  value: TUlNRS1WZXJzaW9uOiAxLjAKQ29udGVudC1UeXBlOiBtdWx0aXBhcnQvbWl4ZWQ7IGJvdW5kYXJ5PSIvLyIKCi0tLy8KQ29udGVudC1UeXBlOiBhcHBsaWNhdGlvbi9ub2RlLmVrcy5hd3MKCmFwaVZlcnNpb246IG5vZGUuZWtzLmF3cy92MWFscGhhMQpraW5kOiBOb2RlQ29uZmlnCgotLS8vLS0K
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: templated-bootstrap
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: managed
    uid: 99ec6439-cf0f-4d59-b607-aee7adad820c
  uid: 780bf901-9295-4474-8ffd-669fd5be88b2
type: cluster.x-k8s.io/secret
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: ignition
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: d66b112f-15de-4b27-9f0b-0a2463dacbe9
spec:
  clusterName: test
  replicas: 1
  template:
    spec:
      bootstrap:
        dataSecretName: ignition-bootstrap
      clusterName: test
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSMachinePool
        name: ignition
      version: v1.33.0
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: looked-up
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: 7f6e051e-de15-4a05-a7e7-fcfae9ea0fa6
spec:
  clusterName: test
  replicas: 2
  template:
    spec:
      bootstrap:
        dataSecretName: looked-up-bootstrap
      clusterName: test
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSMachinePool
        name: looked-up
      version: v1.33.0
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: metadata-tags
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: f90b6bb6-0058-4d27-8dba-7a45ceac5c84
spec:
  clusterName: test
  replicas: 1
  template:
    spec:
      bootstrap:
        dataSecretName: metadata-tags-bootstrap
      clusterName: test
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSMachinePool
        name: metadata-tags
      version: v1.33.0
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: mixed
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: 15a50c88-e951-4431-897b-ec6081eca11d
spec:
  clusterName: test
  replicas: 2
  template:
    spec:
      bootstrap:
        dataSecretName: mixed-bootstrap
      clusterName: test
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSMachinePool
        name: mixed
      version: v1.33.0
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: refreshing
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: 644111a0-0124-4b20-9b6d-227723eb4ee1
spec:
  clusterName: test
  replicas: 4
  template:
    spec:
      bootstrap:
        dataSecretName: refreshing-bootstrap
      clusterName: test
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSMachinePool
        name: refreshing
      version: v1.33.0
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: rich
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: 4dbb7ebd-6a73-4510-a70e-69c74ac8d93f
spec:
  clusterName: test
  replicas: 3
  template:
    spec:
      bootstrap:
        dataSecretName: rich-bootstrap
      clusterName: test
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSMachinePool
        name: rich
      version: v1.33.0
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: workers
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: test
    uid: b09cf70c-0237-4312-a0f2-14e3058a8555
  uid: 25eb3bbd-e14a-4460-83bb-9abac5e30a46
spec:
  clusterName: test
  replicas: 2
  template:
    spec:
      bootstrap:
        dataSecretName: workers-bootstrap
      clusterName: test
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSMachinePool
        name: workers
      version: v1.33.0
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: custom-image
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: managed
    uid: 99ec6439-cf0f-4d59-b607-aee7adad820c
  uid: 015fd250-5bca-4eb2-9cfc-0b9bbaea39b7
spec:
  clusterName: managed
  replicas: 2
  template:
    spec:
      bootstrap:
        dataSecretName: custom-image-bootstrap
      clusterName: managed
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSManagedMachinePool
        name: custom-image
      version: v1.33.0
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: from-ssm
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: managed
    uid: 99ec6439-cf0f-4d59-b607-aee7adad820c
  uid: bf024222-faea-45dc-8d86-170460741500
spec:
  clusterName: managed
  replicas: 1
  template:
    spec:
      bootstrap:
        dataSecretName: from-ssm-bootstrap
      clusterName: managed
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSMachinePool
        name: from-ssm
      version: v1.33.0
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: moving
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: managed
    uid: 99ec6439-cf0f-4d59-b607-aee7adad820c
  uid: c343c679-9f0c-486e-8f39-20f22b69ebb0
spec:
  clusterName: managed
  replicas: 2
  template:
    spec:
      bootstrap:
        dataSecretName: ""
      clusterName: managed
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSManagedMachinePool
        name: moving
      version: v1.33.0
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: plain
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: managed
    uid: 99ec6439-cf0f-4d59-b607-aee7adad820c
  uid: 54602316-0e64-4434-9f35-5a0698a600c3
spec:
  clusterName: managed
  replicas: 2
  template:
    spec:
      bootstrap:
        dataSecretName: ""
      clusterName: managed
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSManagedMachinePool
        name: plain
      version: v1.33.0
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: templated
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: managed
    uid: 99ec6439-cf0f-4d59-b607-aee7adad820c
  uid: d809f2bc-012f-4e40-afb3-8969a09783be
spec:
  clusterName: managed
  replicas: 2
  template:
    spec:
      bootstrap:
        dataSecretName: templated-bootstrap
      clusterName: managed
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSManagedMachinePool
        name: templated
      version: v1.33.0
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachinePool
metadata:
  annotations:
    berth.cluster.x-k8s.io/origin: berth
    sigs.k8s.io/cluster-api-provider-aws-last-applied-tags: '{"env":"prod"}'
  finalizers:
  - awsmachinepool.infrastructure.cluster.x-k8s.io
  generation: 2
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: ignition
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: ignition
    uid: d66b112f-15de-4b27-9f0b-0a2463dacbe9
  uid: 2e75989f-a46b-49de-a5c2-db290d612b77
spec:
  awsLaunchTemplate:
    ami:
      id: ami-0aaaaaaaaaaaaaaa1
    instanceType: m5.large
  ignition:
    storageType: ClusterObjectStore
    version: "3.4"
  maxSize: 10
  minSize: 0
  providerID: arn:aws:autoscaling:us-east-1:111111111111:autoScalingGroup:00000000-0000-4000-8000-000200000076:autoScalingGroupName/ignition
  providerIDList:
  - aws:///us-east-1a/i-00000000200000077
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: ASGReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Placed
    status: "True"
    type: Placed
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: LaunchTemplateReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: UpToDate
    status: "False"
    type: InstanceRefreshStarted
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: NotPaused
    status: "False"
    type: Paused
  groupName: ignition
  initialization:
    provisioned: true
  instances:
  - instanceID: i-00000000200000077
  launchTemplateID: lt-00000000200000075
  launchTemplateVersion: "1"
  placement:
    rejected:
    - count: 3
      examples:
      - subnet-00000000200000005
      - subnet-00000000200000009
      - subnet-0000000020000000d
      reason: WrongType
    strategy: ClusterDefault
    subnetType: private
    subnets:
    - id: subnet-00000000200000003
      type: private
      zone: us-east-1a
    - id: subnet-00000000200000007
      type: private
      zone: us-east-1b
    - id: subnet-0000000020000000b
      type: private
      zone: us-east-1c
    zones: us-east-1a,us-east-1b,us-east-1c
  ready: true
  replicas: 1
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachinePool
metadata:
  annotations:
    berth.cluster.x-k8s.io/origin: berth
    sigs.k8s.io/cluster-api-provider-aws-last-applied-tags: '{"env":"prod"}'
  finalizers:
  - awsmachinepool.infrastructure.cluster.x-k8s.io
  generation: 2
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: looked-up
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: looked-up
    uid: 7f6e051e-de15-4a05-a7e7-fcfae9ea0fa6
  uid: 9e1df8d5-56c1-4aa8-b1fd-b19a76dd55dd
spec:
  awsLaunchTemplate:
    instanceType: m5.large
  maxSize: 10
  minSize: 0
  providerID: arn:aws:autoscaling:us-east-1:111111111111:autoScalingGroup:00000000-0000-4000-8000-00020000004e:autoScalingGroupName/looked-up
  providerIDList:
  - aws:///us-east-1a/i-0000000020000004f
  - aws:///us-east-1b/i-00000000200000051
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: ASGReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Placed
    status: "True"
    type: Placed
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: LaunchTemplateReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: UpToDate
    status: "False"
    type: InstanceRefreshStarted
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: NotPaused
    status: "False"
    type: Paused
  groupName: looked-up
  initialization:
    provisioned: true
  instances:
  - instanceID: i-0000000020000004f
  - instanceID: i-00000000200000051
  launchTemplateID: lt-0000000020000004d
  launchTemplateVersion: "1"
  placement:
    rejected:
    - count: 3
      examples:
      - subnet-00000000200000005
      - subnet-00000000200000009
      - subnet-0000000020000000d
      reason: WrongType
    strategy: ClusterDefault
    subnetType: private
    subnets:
    - id: subnet-00000000200000003
      type: private
      zone: us-east-1a
    - id: subnet-00000000200000007
      type: private
      zone: us-east-1b
    - id: subnet-0000000020000000b
      type: private
      zone: us-east-1c
    zones: us-east-1a,us-east-1b,us-east-1c
  ready: true
  replicas: 2
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachinePool
metadata:
  annotations:
    berth.cluster.x-k8s.io/origin: berth
    sigs.k8s.io/cluster-api-provider-aws-last-applied-tags: '{"env":"prod"}'
  finalizers:
  - awsmachinepool.infrastructure.cluster.x-k8s.io
  generation: 2
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: metadata-tags
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: metadata-tags
    uid: f90b6bb6-0058-4d27-8dba-7a45ceac5c84
  uid: 8bd0c0e7-c28b-4901-b0b2-39261c004f10
spec:
  awsLaunchTemplate:
    ami:
      id: ami-0aaaaaaaaaaaaaaa1
    instanceMetadataOptions:
      httpEndpoint: enabled
      httpProtocolIpv6: disabled
      httpPutResponseHopLimit: 1
      httpTokens: optional
      instanceMetadataTags: enabled
    instanceType: m5.large
  maxSize: 10
  minSize: 0
  providerID: arn:aws:autoscaling:us-east-1:111111111111:autoScalingGroup:00000000-0000-4000-8000-000200000040:autoScalingGroupName/metadata-tags
  providerIDList:
  - aws:///us-east-1a/i-00000000200000041
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: ASGReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Placed
    status: "True"
    type: Placed
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: LaunchTemplateReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: UpToDate
    status: "False"
    type: InstanceRefreshStarted
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: NotPaused
    status: "False"
    type: Paused
  groupName: metadata-tags
  initialization:
    provisioned: true
  instances:
  - instanceID: i-00000000200000041
  launchTemplateID: lt-0000000020000003f
  launchTemplateVersion: "1"
  placement:
    rejected:
    - count: 3
      examples:
      - subnet-00000000200000005
      - subnet-00000000200000009
      - subnet-0000000020000000d
      reason: WrongType
    strategy: ClusterDefault
    subnetType: private
    subnets:
    - id: subnet-00000000200000003
      type: private
      zone: us-east-1a
    - id: subnet-00000000200000007
      type: private
      zone: us-east-1b
    - id: subnet-0000000020000000b
      type: private
      zone: us-east-1c
    zones: us-east-1a,us-east-1b,us-east-1c
  ready: true
  replicas: 1
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachinePool
metadata:
  annotations:
    berth.cluster.x-k8s.io/origin: berth
    sigs.k8s.io/cluster-api-provider-aws-last-applied-tags: '{"env":"prod"}'
  finalizers:
  - awsmachinepool.infrastructure.cluster.x-k8s.io
  generation: 2
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: mixed
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: mixed
    uid: 15a50c88-e951-4431-897b-ec6081eca11d
  uid: aa6af6de-cede-4090-8b8e-7af51f7920d9
spec:
  awsLaunchTemplate:
    ami:
      id: ami-0aaaaaaaaaaaaaaa1
    instanceType: m5.large
  maxSize: 10
  minSize: 0
  mixedInstancesPolicy:
    overrides:
    - instanceType: m5.large
    - instanceType: m6i.large
  providerID: arn:aws:autoscaling:us-east-1:111111111111:autoScalingGroup:00000000-0000-4000-8000-00020000005c:autoScalingGroupName/mixed
  providerIDList:
  - aws:///us-east-1a/i-0000000020000005d
  - aws:///us-east-1b/i-0000000020000005f
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: ASGReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Placed
    status: "True"
    type: Placed
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: LaunchTemplateReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: UpToDate
    status: "False"
    type: InstanceRefreshStarted
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: NotPaused
    status: "False"
    type: Paused
  groupName: mixed
  initialization:
    provisioned: true
  instances:
  - instanceID: i-0000000020000005d
  - instanceID: i-0000000020000005f
  launchTemplateID: lt-0000000020000005b
  launchTemplateVersion: "1"
  placement:
    rejected:
    - count: 3
      examples:
      - subnet-00000000200000005
      - subnet-00000000200000009
      - subnet-0000000020000000d
      reason: WrongType
    strategy: ClusterDefault
    subnetType: private
    subnets:
    - id: subnet-00000000200000003
      type: private
      zone: us-east-1a
    - id: subnet-00000000200000007
      type: private
      zone: us-east-1b
    - id: subnet-0000000020000000b
      type: private
      zone: us-east-1c
    zones: us-east-1a,us-east-1b,us-east-1c
  ready: true
  replicas: 2
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachinePool
metadata:
  annotations:
    berth.cluster.x-k8s.io/origin: berth
    sigs.k8s.io/cluster-api-provider-aws-last-applied-tags: '{"env":"prod"}'
  finalizers:
  - awsmachinepool.infrastructure.cluster.x-k8s.io
  generation: 4
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: refreshing
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: refreshing
    uid: 644111a0-0124-4b20-9b6d-227723eb4ee1
  uid: e7af3159-7d10-44a2-aa57-81dd45002362
spec:
  awsLaunchTemplate:
    ami:
      id: ami-0aaaaaaaaaaaaaaa2
    instanceType: m5.large
  maxSize: 10
  minSize: 0
  providerID: arn:aws:autoscaling:us-east-1:111111111111:autoScalingGroup:00000000-0000-4000-8000-000200000044:autoScalingGroupName/refreshing
  providerIDList:
  - aws:///us-east-1a/i-0000000020000004b
  - aws:///us-east-1a/i-00000000200000081
  - aws:///us-east-1b/i-00000000200000084
  - aws:///us-east-1c/i-00000000200000049
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 4
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 4
    reason: Ready
    status: "True"
    type: ASGReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 4
    reason: Placed
    status: "True"
    type: Placed
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 4
    reason: Ready
    status: "True"
    type: LaunchTemplateReady
  - lastTransitionTime: "2026-12-26T20:57:23Z"
    message: Instance refresh 00000000-0000-4000-8000-000200000080 is replacing instances
    observedGeneration: 4
    reason: Refreshing
    status: "True"
    type: InstanceRefreshStarted
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 4
    reason: NotPaused
    status: "False"
    type: Paused
  groupName: refreshing
  initialization:
    provisioned: true
  instances:
  - instanceID: i-00000000200000049
  - instanceID: i-0000000020000004b
  - instanceID: i-00000000200000081
  - instanceID: i-00000000200000084
  launchTemplateID: lt-00000000200000043
  launchTemplateVersion: "2"
  placement:
    rejected:
    - count: 3
      examples:
      - subnet-00000000200000005
      - subnet-00000000200000009
      - subnet-0000000020000000d
      reason: WrongType
    strategy: ClusterDefault
    subnetType: private
    subnets:
    - id: subnet-00000000200000003
      type: private
      zone: us-east-1a
    - id: subnet-00000000200000007
      type: private
      zone: us-east-1b
    - id: subnet-0000000020000000b
      type: private
      zone: us-east-1c
    zones: us-east-1a,us-east-1b,us-east-1c
  ready: true
  replicas: 4
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachinePool
metadata:
  annotations:
    berth.cluster.x-k8s.io/lifecycle-hooks: flush-logs warm-up
    berth.cluster.x-k8s.io/origin: berth
    sigs.k8s.io/cluster-api-provider-aws-last-applied-tags: '{"cost-centre":"42","env":"prod","team":"web"}'
  finalizers:
  - awsmachinepool.infrastructure.cluster.x-k8s.io
  generation: 2
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: rich
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: rich
    uid: 4dbb7ebd-6a73-4510-a70e-69c74ac8d93f
  uid: 3409f289-e3fb-49ec-8287-f6b0250059fd
spec:
  additionalTags:
    cost-centre: "42"
    team: web
  awsLaunchTemplate:
    additionalSecurityGroups:
    - id: sg-00000000200000028
    - filters:
      - name: tag:role
        values:
        - db
    ami:
      id: ami-0aaaaaaaaaaaaaaa1
    iamInstanceProfile: nodes.cluster-api-provider-aws.sigs.k8s.io
    instanceMetadataOptions:
      httpEndpoint: enabled
      httpProtocolIpv6: disabled
      httpPutResponseHopLimit: 2
      httpTokens: required
      instanceMetadataTags: disabled
    instanceType: m5.large
    nonRootVolumes:
    - deviceName: /dev/sdb
      size: 100
      type: gp3
    privateDnsName:
      hostnameType: resource-name
    rootVolume:
      encrypted: true
      iops: 3000
      size: 50
      throughput: 125
      type: gp3
  capacityRebalance: true
  defaultCoolDown: 2m0s
  lifecycleHooks:
  - defaultResult: CONTINUE
    heartbeatTimeout: 5m0s
    lifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
    name: flush-logs
  - defaultResult: CONTINUE
    heartbeatTimeout: 1m0s
    lifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
    name: warm-up
  maxSize: 10
  minSize: 0
  providerID: arn:aws:autoscaling:us-east-1:111111111111:autoScalingGroup:00000000-0000-4000-8000-000200000054:autoScalingGroupName/rich
  providerIDList:
  - aws:///us-east-1a/i-00000000200000055
  - aws:///us-east-1b/i-00000000200000057
  - aws:///us-east-1c/i-00000000200000059
  refreshPreferences:
    instanceWarmup: 60
    maxHealthyPercentage: 150
    minHealthyPercentage: 100
  suspendProcesses:
    processes:
      alarmNotification: true
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: ASGReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Placed
    status: "True"
    type: Placed
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: LaunchTemplateReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: LifecycleHookReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: UpToDate
    status: "False"
    type: InstanceRefreshStarted
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: NotPaused
    status: "False"
    type: Paused
  groupName: rich
  initialization:
    provisioned: true
  instances:
  - instanceID: i-00000000200000055
  - instanceID: i-00000000200000057
  - instanceID: i-00000000200000059
  launchTemplateID: lt-00000000200000053
  launchTemplateVersion: "2"
  placement:
    rejected:
    - count: 3
      examples:
      - subnet-00000000200000005
      - subnet-00000000200000009
      - subnet-0000000020000000d
      reason: WrongType
    strategy: ClusterDefault
    subnetType: private
    subnets:
    - id: subnet-00000000200000003
      type: private
      zone: us-east-1a
    - id: subnet-00000000200000007
      type: private
      zone: us-east-1b
    - id: subnet-0000000020000000b
      type: private
      zone: us-east-1c
    zones: us-east-1a,us-east-1b,us-east-1c
  ready: true
  replicas: 3
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachinePool
metadata:
  annotations:
    berth.cluster.x-k8s.io/origin: capa
    sigs.k8s.io/cluster-api-provider-aws-last-applied-tags: '{"env":"prod"}'
  finalizers:
  - awsmachinepool.infrastructure.cluster.x-k8s.io
  generation: 2
  labels:
    cluster.x-k8s.io/cluster-name: test
  name: workers
  namespace: kubeadm
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: workers
    uid: 25eb3bbd-e14a-4460-83bb-9abac5e30a46
  uid: 64af7908-21d8-44f2-85de-eafd4ce9b02d
spec:
  awsLaunchTemplate:
    ami:
      id: ami-0aaaaaaaaaaaaaaa1
    instanceType: m5.large
    marketType: OnDemand
    versionNumber: 1
  maxSize: 10
  minSize: 0
  providerID: arn:aws:autoscaling:us-east-1:111111111111:autoScalingGroup:00000000-0000-4000-8000-00020000002c:autoScalingGroupName/workers
  providerIDList:
  - aws:///us-east-1a/i-0000000020000002d
  - aws:///us-east-1b/i-0000000020000002f
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    message: The adopted group keeps its subnets, where the rules would add subnet-00000000200000003,
      subnet-00000000200000007, subnet-0000000020000000b and remove subnet-00000000200000005,
      subnet-00000000200000009, subnet-0000000020000000d. To move it, edit the pool's
      placement fields or annotate it with berth.cluster.x-k8s.io/approve-placement=true
    observedGeneration: 2
    reason: SubnetDrift
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: ASGReady
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    message: The adopted group keeps its subnets, where the rules would add subnet-00000000200000003,
      subnet-00000000200000007, subnet-0000000020000000b and remove subnet-00000000200000005,
      subnet-00000000200000009, subnet-0000000020000000d. To move it, edit the pool's
      placement fields or annotate it with berth.cluster.x-k8s.io/approve-placement=true
    observedGeneration: 2
    reason: SubnetDrift
    status: "False"
    type: Placed
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    message: awsLaunchTemplate.versionNumber is not applied to a pool that came from
      CAPA, which follows the latest version as it did there
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: LaunchTemplateReady
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 2
    reason: UpToDate
    status: "False"
    type: InstanceRefreshStarted
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 2
    reason: NotPaused
    status: "False"
    type: Paused
  groupName: workers
  initialization:
    provisioned: true
  instances:
  - instanceID: i-0000000020000002d
  - instanceID: i-0000000020000002f
  launchTemplateID: lt-0000000020000002b
  launchTemplateVersion: "2"
  placement:
    rejected:
    - count: 3
      examples:
      - subnet-00000000200000005
      - subnet-00000000200000009
      - subnet-0000000020000000d
      reason: WrongType
    strategy: ClusterDefault
    subnetType: private
    subnets:
    - id: subnet-00000000200000003
      type: private
      zone: us-east-1a
    - id: subnet-00000000200000007
      type: private
      zone: us-east-1b
    - id: subnet-0000000020000000b
      type: private
      zone: us-east-1c
    zones: us-east-1a,us-east-1b,us-east-1c
  ready: true
  replicas: 2
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachinePool
metadata:
  annotations:
    berth.cluster.x-k8s.io/origin: berth
  finalizers:
  - awsmachinepool.infrastructure.cluster.x-k8s.io
  generation: 2
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: from-ssm
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: from-ssm
    uid: bf024222-faea-45dc-8d86-170460741500
  uid: acc0ead4-f5fc-4270-9fd7-e212d279b2f8
spec:
  awsLaunchTemplate:
    instanceType: m5.large
  maxSize: 10
  minSize: 0
  providerID: arn:aws:autoscaling:us-east-1:111111111111:autoScalingGroup:00000000-0000-4000-8000-00020000006a:autoScalingGroupName/from-ssm
  providerIDList:
  - aws:///us-east-1a/i-0000000020000006b
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: ASGReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Placed
    status: "True"
    type: Placed
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: LaunchTemplateReady
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: UpToDate
    status: "False"
    type: InstanceRefreshStarted
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 2
    reason: NotPaused
    status: "False"
    type: Paused
  groupName: from-ssm
  initialization:
    provisioned: true
  instances:
  - instanceID: i-0000000020000006b
  launchTemplateID: lt-00000000200000069
  launchTemplateVersion: "1"
  placement:
    rejected:
    - count: 3
      examples:
      - subnet-00000000200000018
      - subnet-0000000020000001c
      - subnet-00000000200000020
      reason: WrongType
    strategy: ClusterDefault
    subnetType: private
    subnets:
    - id: subnet-00000000200000016
      type: private
      zone: us-east-1a
    - id: subnet-0000000020000001a
      type: private
      zone: us-east-1b
    - id: subnet-0000000020000001e
      type: private
      zone: us-east-1c
    zones: us-east-1a,us-east-1b,us-east-1c
  ready: true
  replicas: 1
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSManagedMachinePool
metadata:
  annotations:
    berth.cluster.x-k8s.io/nodegroup: eks_custom-image
    berth.cluster.x-k8s.io/origin: berth
  finalizers:
  - awsmanagedmachinepools.infrastructure.cluster.x-k8s.io
  generation: 3
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: custom-image
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: custom-image
    uid: 015fd250-5bca-4eb2-9cfc-0b9bbaea39b7
  uid: 4bc064c9-9ddf-4afe-848e-9c874af240d5
spec:
  awsLaunchTemplate:
    ami:
      id: ami-0aaaaaaaaaaaaaaa1
    instanceType: m5.large
  capacityType: onDemand
  eksNodegroupName: eks_custom-image
  providerIDList:
  - aws:///us-east-1a/i-00000000200000065
  - aws:///us-east-1b/i-00000000200000067
  roleName: eks-nodegroup.cluster-api-provider-aws.sigs.k8s.io
  scaling:
    maxSize: 10
    minSize: 0
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 3
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 3
    reason: Ready
    status: "True"
    type: EKSNodegroupReady
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 3
    reason: Placed
    status: "True"
    type: Placed
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 3
    reason: Ready
    status: "True"
    type: LaunchTemplateReady
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 3
    reason: Ready
    status: "True"
    type: IAMNodegroupRolesReady
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 3
    reason: NotPaused
    status: "False"
    type: Paused
  initialization:
    provisioned: true
  launchTemplateID: lt-00000000200000061
  launchTemplateVersion: "1"
  nodegroupName: eks_custom-image
  placement:
    rejected:
    - count: 3
      examples:
      - subnet-00000000200000018
      - subnet-0000000020000001c
      - subnet-00000000200000020
      reason: WrongType
    strategy: ClusterDefault
    subnetType: private
    subnets:
    - id: subnet-00000000200000016
      type: private
      zone: us-east-1a
    - id: subnet-0000000020000001a
      type: private
      zone: us-east-1b
    - id: subnet-0000000020000001e
      type: private
      zone: us-east-1c
    zones: us-east-1a,us-east-1b,us-east-1c
  ready: true
  replicas: 2
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSManagedMachinePool
metadata:
  annotations:
    berth.cluster.x-k8s.io/fields: spec.subnetChangePolicy
    berth.cluster.x-k8s.io/nodegroup: eks_moving
    berth.cluster.x-k8s.io/origin: berth
  finalizers:
  - awsmanagedmachinepools.infrastructure.cluster.x-k8s.io
  generation: 4
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: moving
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: moving
    uid: c343c679-9f0c-486e-8f39-20f22b69ebb0
  uid: 6e02133c-deb8-4f92-ade6-d29b346bf476
spec:
  availabilityZoneSubnetType: public
  capacityType: onDemand
  eksNodegroupName: eks_moving
  instanceType: m5.large
  providerIDList:
  - aws:///us-east-1a/i-00000000200000034
  - aws:///us-east-1b/i-00000000200000036
  roleName: eks-nodegroup.cluster-api-provider-aws.sigs.k8s.io
  scaling:
    maxSize: 10
    minSize: 0
  subnetChangePolicy: Replace
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:23Z"
    message: EKS is preparing nodegroup eks_moving-a86824d9, to take over from eks_moving
    observedGeneration: 4
    reason: Moving
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 4
    reason: Ready
    status: "True"
    type: EKSNodegroupReady
  - lastTransitionTime: "2026-12-26T20:57:23Z"
    message: EKS is preparing nodegroup eks_moving-a86824d9, to take over from eks_moving
    observedGeneration: 4
    reason: Moving
    status: "False"
    type: Placed
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 4
    reason: Ready
    status: "True"
    type: IAMNodegroupRolesReady
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 4
    reason: NotPaused
    status: "False"
    type: Paused
  initialization:
    provisioned: true
  nodegroupName: eks_moving
  placement:
    rejected:
    - count: 3
      examples:
      - subnet-00000000200000016
      - subnet-0000000020000001a
      - subnet-0000000020000001e
      reason: WrongType
    strategy: ClusterDefault
    subnetType: public
    subnets:
    - id: subnet-00000000200000018
      type: public
      zone: us-east-1a
    - id: subnet-0000000020000001c
      type: public
      zone: us-east-1b
    - id: subnet-00000000200000020
      type: public
      zone: us-east-1c
    zones: us-east-1a,us-east-1b,us-east-1c
  ready: true
  replicas: 2
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSManagedMachinePool
metadata:
  annotations:
    berth.cluster.x-k8s.io/nodegroup: eks_plain
    berth.cluster.x-k8s.io/origin: berth
    sigs.k8s.io/cluster-api-provider-aws-last-applied-tags: '{"team":"web"}'
  finalizers:
  - awsmanagedmachinepools.infrastructure.cluster.x-k8s.io
  generation: 3
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: plain
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: plain
    uid: 54602316-0e64-4434-9f35-5a0698a600c3
  uid: 100f7a5f-f96c-426e-a890-ebb93c88d3f5
spec:
  additionalTags:
    team: web
  capacityType: onDemand
  diskSize: 40
  eksNodegroupName: eks_plain
  instanceType: m5.large
  labels:
    tier: web
  providerIDList:
  - aws:///us-east-1a/i-0000000020000003b
  - aws:///us-east-1b/i-0000000020000003d
  roleName: eks-nodegroup.cluster-api-provider-aws.sigs.k8s.io
  scaling:
    maxSize: 10
    minSize: 0
  taints:
  - effect: no-schedule
    key: dedicated
    value: web
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 3
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 3
    reason: Ready
    status: "True"
    type: EKSNodegroupReady
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 3
    reason: Placed
    status: "True"
    type: Placed
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 3
    reason: Ready
    status: "True"
    type: IAMNodegroupRolesReady
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 3
    reason: NotPaused
    status: "False"
    type: Paused
  initialization:
    provisioned: true
  nodegroupName: eks_plain
  placement:
    rejected:
    - count: 3
      examples:
      - subnet-00000000200000018
      - subnet-0000000020000001c
      - subnet-00000000200000020
      reason: WrongType
    strategy: ClusterDefault
    subnetType: private
    subnets:
    - id: subnet-00000000200000016
      type: private
      zone: us-east-1a
    - id: subnet-0000000020000001a
      type: private
      zone: us-east-1b
    - id: subnet-0000000020000001e
      type: private
      zone: us-east-1c
    zones: us-east-1a,us-east-1b,us-east-1c
  ready: true
  replicas: 2
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSManagedMachinePool
metadata:
  annotations:
    berth.cluster.x-k8s.io/nodegroup: eks_templated
    berth.cluster.x-k8s.io/origin: berth
  finalizers:
  - awsmanagedmachinepools.infrastructure.cluster.x-k8s.io
  generation: 3
  labels:
    cluster.x-k8s.io/cluster-name: managed
  name: templated
  namespace: eks
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: templated
    uid: d809f2bc-012f-4e40-afb3-8969a09783be
  uid: 3a9003cc-4cc3-4a20-99f0-1c168a313917
spec:
  awsLaunchTemplate:
    instanceType: m5.large
    rootVolume:
      size: 50
  capacityType: onDemand
  eksNodegroupName: eks_templated
  providerIDList:
  - aws:///us-east-1a/i-00000000200000071
  - aws:///us-east-1b/i-00000000200000073
  roleName: eks-nodegroup.cluster-api-provider-aws.sigs.k8s.io
  scaling:
    maxSize: 10
    minSize: 0
status:
  conditions:
  - lastTransitionTime: "2026-12-26T20:57:22Z"
    observedGeneration: 3
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T20:57:22Z"
    observedGeneration: 3
    reason: Ready
    status: "True"
    type: EKSNodegroupReady
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 3
    reason: Placed
    status: "True"
    type: Placed
  - lastTransitionTime: "2026-12-26T20:57:21Z"
    observedGeneration: 3
    reason: Ready
    status: "True"
    type: LaunchTemplateReady
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 3
    reason: Ready
    status: "True"
    type: IAMNodegroupRolesReady
  - lastTransitionTime: "2026-12-26T20:57:20Z"
    observedGeneration: 3
    reason: NotPaused
    status: "False"
    type: Paused
  initialization:
    provisioned: true
  launchTemplateID: lt-0000000020000006d
  launchTemplateVersion: "1"
  nodegroupName: eks_templated
  placement:
    rejected:
    - count: 3
      examples:
      - subnet-00000000200000018
      - subnet-0000000020000001c
      - subnet-00000000200000020
      reason: WrongType
    strategy: ClusterDefault
    subnetType: private
    subnets:
    - id: subnet-00000000200000016
      type: private
      zone: us-east-1a
    - id: subnet-0000000020000001a
      type: private
      zone: us-east-1b
    - id: subnet-0000000020000001e
      type: private
      zone: us-east-1c
    zones: us-east-1a,us-east-1b,us-east-1c
  ready: true
  replicas: 2
