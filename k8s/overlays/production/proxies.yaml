# An edit applies without a restart, once the kubelet has updated the file. docs/reference/settings.md describes each key.
proxies:
  prod:
    url: https://proxy.hd.svc:6986
    token_file: /run/secrets/stores/token
    # ca_file: /run/secrets/stores/ca.pem
    full_scan: ask
