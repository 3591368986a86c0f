apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: hd-mcp
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: hd-mcp}
  minReplicas: 3
  maxReplicas: 12
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 100}
  behavior:
    # Scaling down is slow, because the sessions and fetches of a removed pod are lost.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 300}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hd-mcp
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: hd-mcp}
