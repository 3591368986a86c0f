# The Proxies that hd-mcp may query. Point PROXY_CONFIG_PATH here; changes apply while it runs.
# docs/reference/settings.md describes each key.
proxies:
  # The Proxy that `hd-mcp local --demo` serves.
  lab:
    url: http://127.0.0.1:6986

  # prod:
  #   url: https://proxy.example.com:6986
  #   token_file: /run/secrets/hd-token
  #   ca_file: /run/secrets/hd-ca.pem
  #   cert_file: /run/secrets/hd-client.pem
  #   key_file: /run/secrets/hd-client.key
  #   full_scan: refuse
  #   allow_groups: [netops]

  # warehouse:
  #   type: clickhouse
  #   url: http://clickhouse:8123
  #   tables:
  #     flows: {time_column: ts}

  # site:
  #   type: files
  #   datasets:
  #     edge: {path: /var/cache/nfdump, description: The border routers.}
  #   views:
  #     web: {sql: "FROM edge_flows WHERE dst_port IN (80, 443)", description: Web traffic.}

# lists:
#   blocked: {path: drop.txt}

# networks:
#   office: [10.0.0.0/16, "2001:db8:10::/48"]
