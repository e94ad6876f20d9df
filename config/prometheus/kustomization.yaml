# For the Prometheus Operator: kubectl apply -k config/prometheus
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: berth-system
resources:
  - monitor.yaml
  - alerts.yaml
