apiVersion: v1
kind: Namespace
metadata:
  name: hd-mcp-demo
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
