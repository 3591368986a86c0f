# Run against serve --demo. Each client fetches five minutes of flows once, and then sends follow-up queries whose SQL
# never repeats.
clients: 64
warmup: 5s
duration: 20s
setup:
  - tool: execute_hd_query
    arguments:
      last_seconds: 300
      sql_query: SELECT src, sum(bytes) FROM flows GROUP BY src ORDER BY 2 DESC, src LIMIT 10
    save: {fetch: /fetch_id, top: /rows/0/0, total: /rows/0/1}
steps:
  - tool: execute_raw_sql_query
    arguments:
      fetch_id: ${fetch}
      sql_query: SELECT src, sum(bytes) AS total_${n}, ${n} FROM flows GROUP BY src ORDER BY 2 DESC, src LIMIT 10
    expect:
      /rows/0: ["${top}", "${total}", "${n}"]
