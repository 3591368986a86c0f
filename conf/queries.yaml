# Named queries for a flows dataset like the demo's. Point HD_MCP_QUERIES_PATH here; changes apply while it runs.
# docs/named-queries.md describes each key.
queries:
  top_talkers:
    description: The sources that sent the most bytes, with each one's share of the network's total.
    sql: |
      SELECT src, sum(bytes) AS bytes, sum(packets) AS packets, count(*) AS flows,
             round(100 * sum(bytes) / sum(sum(bytes)) OVER (), 1) AS percent
      FROM flows WHERE $network IS NULL OR src <<= $network
      GROUP BY src ORDER BY 2 DESC, src LIMIT $top
    parameters:
      network: {type: prefix, optional: true, description: Only sources in this network.}
      top: {type: integer, default: 10, description: How many to show.}

  host_peers:
    description: Everyone that one host talked to, with the bytes each way and when they were first and last seen.
    sql: |
      SELECT CASE WHEN src = $host THEN dst ELSE src END AS peer, count(*) AS flows,
             sum(CASE WHEN src = $host THEN bytes ELSE 0 END) AS bytes_sent,
             sum(CASE WHEN src = $host THEN 0 ELSE bytes END) AS bytes_received,
             min(ts) AS first_seen, max(ts) AS last_seen
      FROM flows WHERE src = $host OR dst = $host
      GROUP BY peer ORDER BY sum(bytes) DESC, peer
    parameters:
      host: {type: address, description: The host.}

  port_users:
    description: The clients and servers of one destination port, by bytes.
    sql: |
      SELECT src, dst, protocol, count(*) AS flows, sum(bytes) AS bytes
      FROM flows WHERE dst_port = $port GROUP BY ALL ORDER BY 5 DESC, src, dst, protocol
    parameters:
      port: {type: integer, description: The destination port.}

  traffic_by_minute:
    description: Bytes in each minute that had traffic from or to a network. The first and last minute may be partial.
    sql: |
      SELECT time_bucket(INTERVAL 1 MINUTE, ts) AS minute,
             sum(CASE WHEN src <<= $network THEN bytes ELSE 0 END) AS bytes_from,
             sum(CASE WHEN dst <<= $network THEN bytes ELSE 0 END) AS bytes_to
      FROM flows WHERE src <<= $network OR dst <<= $network GROUP BY minute ORDER BY minute
    parameters:
      network: {type: prefix, description: The network or host.}

  find_sweeps:
    description: Sources that sent a TCP SYN, and no ACK, to many hosts on one port.
    sql: |
      SELECT src, dst_port, count(DISTINCT dst) AS targets, min(ts) AS first_seen, max(ts) AS last_seen
      FROM flows WHERE protocol = 6 AND (tcp_flags & 0x12) = 0x02
      GROUP BY src, dst_port HAVING targets >= $min_targets ORDER BY targets DESC, src, dst_port
    parameters:
      min_targets: {type: integer, default: 20, description: The fewest hosts that count as a sweep.}

  find_beacons:
    description: Hosts that connect to one destination at even intervals, as malware calls home.
    sql: |
      WITH gaps AS (
        SELECT src, dst, dst_port, epoch(ts - lag(ts) OVER (PARTITION BY src, dst, dst_port ORDER BY ts)) AS seconds
        FROM flows)
      SELECT src, dst, dst_port, count(*) AS flows, round(avg(seconds), 1) AS period_seconds
      FROM gaps GROUP BY ALL HAVING count(seconds) >= 5 AND stddev(seconds) <= $jitter_seconds
      ORDER BY flows DESC, src, dst, dst_port
    parameters:
      jitter_seconds: {type: number, default: 1, description: The most that the intervals may deviate.}
