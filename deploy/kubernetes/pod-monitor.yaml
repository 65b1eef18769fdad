apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: motamot
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: motamot
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
