# Use this base through an overlay. Without HD_MCP_AUTH, the service refuses to listen outside its pod.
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
  # This ConfigMap has a fixed name, so that an edit reaches the running pods without restarting them.
  - name: hd-mcp-files
    files: [proxies.yaml]
    options: {disableNameSuffixHash: true}
  # The service and Data Explore share these variables.
  - name: hd-mcp-environment
    literals:
      - HD_MCP_BIND=0.0.0.0
      - HD_MCP_LOG_FORMAT=json
