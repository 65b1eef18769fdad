apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: motamot
spec:
  maxUnavailable: 1
  # With the broker away no worker is ready, and that must not hold up draining a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: motamot
