# Replicas that check bearer tokens. docs/deploying.md lists what to change and which Secrets to make.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hd-mcp
resources:
  - ../../base
  - namespace.yaml
  - scaling.yaml
  - network-policy.yaml
configMapGenerator:
  - name: hd-mcp-files
    behavior: replace
    files: [proxies.yaml]
    options: {disableNameSuffixHash: true}
  - name: hd-mcp-environment
    behavior: merge
    literals:
      - HD_MCP_AUTH=jwt
      - HD_MCP_JWKS_URL=https://keycloak.auth.svc/realms/main/protocol/openid-connect/certs
      - HD_MCP_JWT_ISSUER=https://keycloak.auth.svc/realms/main
      - HD_MCP_JWT_AUDIENCE=hd-mcp
patches:
  - path: replicas.yaml
