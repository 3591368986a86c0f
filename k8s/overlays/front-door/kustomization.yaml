# The production overlay, plus an nginx that signs callers in and passes their identity in headers.
# Any pod that can reach the service could claim any identity, so use this only where NetworkPolicy is enforced.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hd-mcp
resources:
  - ../production
  - front-door.yaml
configMapGenerator:
  - name: hd-front-door
    files: [nginx.conf]
  - name: hd-mcp-environment
    behavior: replace
    literals:
      - HD_MCP_BIND=0.0.0.0
      - HD_MCP_LOG_FORMAT=json
      - HD_MCP_AUTH=front-door
      # Set these to the cluster's pod network, and to the URL at which clients reach nginx.
      - HD_MCP_TRUSTED_PROXIES=10.244.0.0/16
      - HD_MCP_ALLOWED_ORIGINS=https://hd-front-door.hd-mcp.svc:8443
      - HD_MCP_PUBLIC_URL=https://hd-front-door.hd-mcp.svc:8443/mcp
      - HD_EXPLORE_URL=https://hd-front-door.hd-mcp.svc:8443/explore/
patches:
  - target: {kind: NetworkPolicy, name: hd-mcp-clients}
    patch: |
      - op: replace
        path: /spec/ingress/0/from
        value: [{podSelector: {matchLabels: {app.kubernetes.io/name: hd-front-door}}}]
