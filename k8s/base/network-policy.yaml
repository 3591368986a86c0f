# The hd-mcp and hd-explore pods accept connections only from each other. Overlays add rules for clients.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hd-mcp-own
spec:
  podSelector: &own
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [hd-mcp, hd-explore]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: *own
      ports: [{port: 8082}, {port: 8083}]
