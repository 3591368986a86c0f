# Run against any MCP server. Measures the cost of the transport alone.
clients: 64
warmup: 2s
duration: 10s
steps:
  - method: tools/list
    expect:
      /tools/0/inputSchema/type: object
