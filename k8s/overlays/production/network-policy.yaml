apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hd-mcp-clients
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [hd-mcp, hd-explore]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {hd-mcp/client: "true"}
      ports: [{port: 8082}, {port: 8083}, {port: 4321}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hd-mcp-records-and-metrics
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: hd-mcp}
  policyTypes: [Ingress]
  ingress:
    # The Storage Nodes.
    - from:
        - ipBlock: {cidr: 10.150.0.0/24}
      ports: [{port: 6987, protocol: TCP}, {port: 6987, protocol: UDP}]
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports: [{port: 9090}]
