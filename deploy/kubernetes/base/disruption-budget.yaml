apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: boqd
spec:
  maxUnavailable: 1
  # A database outage makes every replica unready, which must not stop a node from draining.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: boqd }
