# Run against serve --demo. Every call fetches again. The rate is fixed, so that a stall shows in the percentiles.
clients: 16
rate: 20
warmup: 5s
duration: 20s
steps:
  - tool: execute_hd_query
    arguments:
      last_seconds: 300
      sql_query: SELECT count(*) > 0, ${n} FROM flows
    expect:
      /rows: [[true, "${n}"]]
