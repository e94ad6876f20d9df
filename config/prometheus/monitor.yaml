apiVersion: v1
kind: Service
metadata:
  name: berth-metrics
  labels:
    app.kubernetes.io/name: berth
spec:
  selector:
    app.kubernetes.io/name: berth
  ports:
    - {name: metrics, port: 8443, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: berth
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: berth
  endpoints:
    - port: metrics
      scheme: https
      # Keep the pool's namespace label, not the manager's.
      honorLabels: true
      # Prometheus's service account needs the ClusterRole berth-metrics-reader.
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        # The manager signs its own certificate.
        insecureSkipVerify: true
