# A cluster of the class berth-kubeadm. clusterctl adds the class if the namespace lacks it.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
  topology:
    classRef:
      name: berth-kubeadm
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    variables:
      - name: region
        value: ${AWS_REGION}
    workers:
      machinePools:
        - class: workers
          name: workers
          replicas: ${WORKER_MACHINE_COUNT}
          variables:
            overrides:
              - name: zones
                value: [${POOL_ZONES:= }]
              - name: subnetType
                value: ${POOL_SUBNET_TYPE:=private}
