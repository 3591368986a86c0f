# One replica with generated flows and no authentication. Reach it with kubectl port-forward.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hd-mcp-demo
resources:
  - ../../base
  - namespace.yaml
configMapGenerator:
  - name: hd-mcp-environment
    behavior: merge
    literals:
      - HD_MCP_AUTH=none
      # Checking the Host header keeps a web page from reaching a forwarded port through DNS rebinding.
      - HD_MCP_ALLOWED_HOSTS=hd-mcp
      # The address of Data Explore under kubectl port-forward.
      - HD_EXPLORE_URL=http://127.0.0.1:4321
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: hd-mcp}
      spec:
        # Without a cluster key, pods cannot forward calls to each other, so two must never serve at once.
        strategy: {type: Recreate, rollingUpdate: null}
        template:
          spec:
            containers:
              - name: hd-mcp
                args: [serve, --demo]
                env:
                  - {name: HD_MCP_MEMORY, value: 700MB}
                resources:
                  requests: {cpu: 250m, memory: 2304Mi, ephemeral-storage: 1Gi}
                  limits: {memory: 2304Mi}
