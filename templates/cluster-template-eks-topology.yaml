# A cluster of the class berth-eks. clusterctl adds the class if the namespace lacks it.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  topology:
    classRef:
      name: berth-eks
    version: ${KUBERNETES_VERSION}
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
