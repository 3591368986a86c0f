# Not for use alone: with no HD_MCP_AUTH, the service refuses to listen beyond its pod.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service.yaml
  - explore.yaml
  - network-policy.yaml
images:
  - name: hd-mcp
    newTag: 0.1.0
configMapGenerator:
  # Its name is fixed, so that an edit reaches the running pods and restarts none.
  - name: hd-mcp-files
    files: [proxies.yaml]
    options: {disableNameSuffixHash: true}
  # For the service and Data Explore alike.
  - name: hd-mcp-environment
    literals:
      - HD_MCP_BIND=0.0.0.0
      - HD_MCP_LOG_FORMAT=json
