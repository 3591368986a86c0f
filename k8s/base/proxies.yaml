proxies: {}
