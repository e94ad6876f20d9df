apiVersion: v1
kind: Secret
metadata:
  name: berth-credentials
  namespace: berth-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-berth
data:
  credentials: ${AWS_B64ENCODED_CREDENTIALS:=""}
