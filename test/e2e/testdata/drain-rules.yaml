apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDrainRule
metadata: {name: spare-the-cache}
spec:
  drain: {behavior: Skip}
  machines:
    - selector:
        matchLabels: {cluster.x-k8s.io/pool-name: workers}
  pods:
    - selector:
        matchLabels: {app: cache}
