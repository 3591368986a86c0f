# Named queries for flows of any known format. Point HD_MCP_QUERIES_PATH here; changes apply while it runs.
# docs/named-queries.md says how the find_* queries choose their results, and how to write your own.
# An address counts as "inside" if it is private, or belongs to one of the networks in proxies.yaml.
queries:
  top_talkers:
    description: The sources that sent the most bytes, with their share.
    reads_flows: true
    sql: |
      SELECT src, sum(bytes) AS bytes, sum(packets) AS packets, count(*) AS flows,
             round(100 * sum(bytes) / sum(sum(bytes)) OVER (), 1) AS percent
      FROM flows WHERE $network IS NULL OR src <<= $network
      GROUP BY src ORDER BY 2 DESC, src LIMIT $top
    parameters:
      network: {type: prefix, optional: true, description: Only these sources.}
      top: {type: integer, default: 10}

  host_peers:
    description: Everyone that one host talked to, with the bytes each way.
    reads_flows: true
    sql: |
      SELECT CASE WHEN src = $host THEN dst ELSE src END AS peer, count(*) AS flows,
             sum(CASE WHEN src = $host THEN bytes ELSE 0 END) AS bytes_sent,
             sum(CASE WHEN src = $host THEN 0 ELSE bytes END) AS bytes_received,
             min(ts) AS first_seen, max(ts) AS last_seen
      FROM flows WHERE src = $host OR dst = $host
      GROUP BY peer ORDER BY sum(bytes) DESC, peer
    parameters:
      host: {type: address}

  port_users:
    description: The clients and servers of one destination port, by bytes.
    reads_flows: true
    sql: |
      SELECT src, dst, protocol, count(*) AS flows, sum(bytes) AS bytes
      FROM flows WHERE dst_port = $port GROUP BY ALL ORDER BY 5 DESC, src, dst, protocol
    parameters:
      port: {type: integer}

  traffic_by_minute:
    description: Bytes from and to a network, by the minute in which each flow began. The first and last may be partial.
    reads_flows: true
    sql: |
      SELECT time_bucket(INTERVAL 1 MINUTE, ts) AS minute,
             sum(CASE WHEN src <<= $network THEN bytes ELSE 0 END) AS bytes_from,
             sum(CASE WHEN dst <<= $network THEN bytes ELSE 0 END) AS bytes_to
      FROM flows WHERE src <<= $network OR dst <<= $network GROUP BY minute ORDER BY minute
    parameters:
      network: {type: prefix}

  billing_percentile:
    description: The 95th percentile of the five-minute bit rates into and out of a network, with flows spread over their duration.
    reads_flows: true
    window_by: active
    sql: |
      WITH by_second AS (
        SELECT date_trunc('second', ts) AS began, date_trunc('second', end_ts) AS ended,
               coalesce(src <<= $network, false) AS is_from, coalesce(dst <<= $network, false) AS is_to, sum(bytes) AS bytes
        FROM flows GROUP BY ALL),
      busy AS (
        SELECT bucket, sum(amount) FILTER (is_to AND NOT is_from) AS inbound, sum(amount) FILTER (is_from AND NOT is_to) AS outbound
        FROM (SELECT is_from, is_to, spread(began, ended, bytes, INTERVAL 5 MINUTE) FROM by_second) GROUP BY bucket),
      -- Where the records begin late or end early, the link was idle or the log is missing. The answer has a row for each case.
      ends AS (
        SELECT 'the whole window' AS period, coalesce(time_bucket(INTERVAL 5 MINUTE, window_start()), min(bucket)) AS first,
               if(window_start() IS NULL, max(bucket), time_bucket(INTERVAL 5 MINUTE, window_end() - INTERVAL 1 SECOND)) AS last FROM busy
        UNION ALL SELECT 'the first record to the last', min(bucket), max(bucket) FROM busy),
      -- Where both periods are the same, max keeps the label 'the whole window'.
      periods AS (SELECT max(period) AS period, first, last FROM ends GROUP BY first, last),
      -- A bucket with no traffic counts as zero.
      every_bucket AS (
        SELECT period, bucket, coalesce(sum(inbound), 0) AS inbound, coalesce(sum(outbound), 0) AS outbound
        FROM (SELECT period, busy.* FROM periods, busy
              UNION ALL SELECT period, unnest(generate_series(first, last, INTERVAL 5 MINUTE)), 0, 0 FROM periods) GROUP BY ALL)
      SELECT round(quantile_disc(inbound, 0.95) * 8 / 300) AS inbound_bits_per_second,
             round(quantile_disc(outbound, 0.95) * 8 / 300) AS outbound_bits_per_second,
             count(*) AS buckets, min(bucket) AS first_bucket, max(bucket) AS last_bucket, period
      FROM every_bucket GROUP BY period ORDER BY buckets DESC
    parameters:
      network: {type: prefix}

  find_sweeps:
    description: Sources that sent a bare TCP SYN to many hosts on one port.
    reads_flows: true
    sql: |
      WITH pairs AS (
        -- Some logs have no flags, or no packet counts. A probe is at most three bare headers in any case.
        SELECT src, dst, coalesce(bytes > 100 * coalesce(packets, 3), false) AS has_data, coalesce(packets > 3, false) AS has_many_packets,
               CASE WHEN NOT has_data THEN dst_port END AS port, min(ts) AS first_seen, max(ts) AS last_seen
        FROM flows WHERE protocol = 6 AND (has_data OR coalesce(tcp_flags & 0x13 = 0x02, packets <= 3, true)) GROUP BY ALL)
      SELECT src, port AS dst_port, count(DISTINCT dst) AS targets, min(first_seen) AS first_seen, max(last_seen) AS last_seen
      -- AWS does not log ACK, so the client of a download seems to send many SYNs.
      FROM pairs probe ANTI JOIN (FROM pairs WHERE has_data) reply ON reply.src = probe.dst AND reply.dst = probe.src AND probe.has_many_packets
      WHERE NOT has_data
      GROUP BY src, port HAVING targets >= $min_targets ORDER BY targets DESC, src, port
    parameters:
      min_targets: {type: integer, default: 20}

  find_beacons:
    description: Ranks repeated connections by how much they look like malware calling home. Harmless pollers can rank high too.
    reads_flows: true
    sql: |
      WITH steps AS (
        SELECT src, dst, dst_port, protocol, ts, bytes, epoch(ts - lag(ts) OVER series) AS pause,
               -- An exporter cuts one long connection into records at even intervals.
               src_port = lag(src_port) OVER series AND (protocol = 6 OR epoch(ts - lag(end_ts) OVER series) < pause / 2) AS is_continued
        FROM flows WHERE src IS NOT NULL WINDOW series AS (PARTITION BY src, dst, dst_port, protocol ORDER BY ts)),
      -- Connections that follow each other much more closely than usual are one check-in.
      first_of_burst AS (
        SELECT *, count(*) OVER series AS records FROM steps WINDOW series AS (PARTITION BY src, dst, dst_port, protocol)
        QUALIFY pause IS NULL OR (pause >= least(30, greatest(1, quantile_disc(pause, 0.9) OVER series / 8)) AND NOT coalesce(is_continued, false))),
      check_ins AS (
        SELECT *, epoch(ts - lag(ts) OVER (PARTITION BY src, dst, dst_port, protocol ORDER BY ts)) AS seconds FROM first_of_burst),
      -- Medians ignore pauses and the odd large transfer.
      medians AS (
        SELECT src, dst, dst_port, protocol, records, count(*) AS connections, median(seconds) AS period, median(bytes) AS size,
               mad(seconds) / period AS interval_deviation, coalesce(mad(bytes::DOUBLE) / greatest(size, 1), 0) AS size_deviation
        FROM check_ins GROUP BY ALL HAVING count(*) > 5),
      popularity AS (SELECT dst, count(DISTINCT src) AS clients FROM steps GROUP BY dst)
      SELECT src, dst, dst_port, records AS flows, round(period, 1) AS period_seconds, protocol, round(size) AS median_bytes,
             round(interval_deviation, 2) AS interval_deviation, round(size_deviation, 2) AS size_deviation, clients,
             -- Random arrivals have a deviation of about 0.7.
             round(greatest(0, 1 - interval_deviation / 0.7) * (1 - least(size_deviation, 0.5)) * connections / (connections + 3)
               -- A series that lasts only a minute is more likely a page that loads, or a retry.
               * least(1, connections * period / (SELECT least(1800, epoch(max(ts) - min(ts)) / 2) FROM steps))
               * least(1, 3 / clients)
               * if(is_private(dst) OR ip_label(dst) IS NOT NULL OR dst <<= '224.0.0.0/3' OR dst <<= 'ff00::/8'
                    OR (protocol = 17 AND dst_port = 123), 0.4, 1), 2) AS score
      FROM medians JOIN popularity USING (dst) ORDER BY score DESC, src, dst, dst_port LIMIT $top
    parameters:
      top: {type: integer, default: 10}

  find_long_connections:
    description: Connections that stayed open longest, joined up where an exporter cut them into records.
    reads_flows: true
    window_by: active
    sql: |
      -- The side with the lower port is assumed to be the server.
      WITH oriented AS (
        SELECT (src_port, src) < (dst_port, dst) AS is_reply, if(is_reply, dst, src) AS client, if(is_reply, src, dst) AS server,
               least(src_port, dst_port) AS port, greatest(src_port, dst_port) AS client_port, protocol, ts, coalesce(end_ts, ts) AS ended, bytes
        FROM flows WHERE src IS NOT NULL),
      -- A long pause ends a connection. The limit is shorter for UDP, so that polls such as NTP's are not merged.
      paused AS (
        SELECT *, epoch(ts - max(ended) OVER (PARTITION BY client, server, port, client_port, protocol ORDER BY ts, is_reply
                   ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) > if(protocol = 6, 330, 45) AS is_new
        FROM oriented),
      numbered AS (
        SELECT *, count(*) FILTER (is_new) OVER (PARTITION BY client, server, port, client_port, protocol ORDER BY ts) AS connection
        FROM paused)
      SELECT client, server, port, protocol, min(ts) AS began, max(ended) AS last_seen, round(epoch(max(ended) - min(ts)) / 60, 1) AS minutes,
             sum(if(is_reply, 0, bytes)) AS bytes_sent, sum(if(is_reply, bytes, 0)) AS bytes_received
      FROM numbered GROUP BY client, server, port, client_port, protocol, connection
      HAVING minutes >= $min_minutes ORDER BY minutes DESC, client, server, port
    parameters:
      min_minutes: {type: number, default: 30}

  find_new_destinations:
    description: Outside addresses that inside hosts first contacted in the newest minutes. The rest of the window is the baseline.
    reads_flows: true
    sql: |
      WITH pairs AS (
        SELECT src, dst, least(src_port, dst_port) AS low_port, min(dst_port) AS port, sum(bytes) AS bytes, min(ts) AS first_seen, max(ts) AS last_seen,
               coalesce(src_port > 0 AND src_port < least(dst_port, 32768), false) AS may_be_reply
        FROM flows GROUP BY ALL),
      -- Clients behind NAT use source ports from 1024 up. Such a flow is a reply only if the other side sent first.
      requests AS (
        FROM pairs sent WHERE NOT may_be_reply OR (low_port >= 1024 AND NOT EXISTS (
          FROM pairs received WHERE received.src = sent.dst AND received.dst = sent.src AND received.low_port = sent.low_port
            AND received.first_seen <= sent.first_seen))),
      destinations AS (
        SELECT dst, min(first_seen) AS first_seen, count(DISTINCT src) AS clients, min(src) AS a_client, min(port) AS a_port, sum(bytes) AS bytes
        FROM requests WHERE is_private(src) OR ip_label(src) IS NOT NULL GROUP BY dst),
      span AS (SELECT min(first_seen) AS oldest, max(last_seen) AS newest FROM pairs)
      SELECT destinations.* FROM span LEFT JOIN destinations ON true
      WHERE CASE WHEN epoch(newest - oldest) < 120 * $recent_minutes
                 THEN error('INVALID_SQL: The records span less than twice recent_minutes, so there is no baseline. Use a longer window.')
                 ELSE epoch(newest - first_seen) <= 60 * $recent_minutes END
        AND NOT (is_private(dst) OR ip_label(dst) IS NOT NULL OR dst <<= '224.0.0.0/3' OR dst <<= 'ff00::/8')
      ORDER BY bytes DESC, dst
    parameters:
      recent_minutes: {type: integer, default: 60}

  find_large_uploads:
    description: Inside hosts that sent an outside address much more than they received. Servers' replies are left out.
    reads_flows: true
    sql: |
      WITH pairs AS (
        SELECT src, dst, least(src_port, dst_port) AS low_port, sum(bytes) AS bytes, min(ts) AS first_seen, max(ts) AS last_seen,
               coalesce(src_port > 0 AND src_port < least(dst_port, 32768), false) AS may_be_reply
        FROM flows GROUP BY ALL),
      -- Clients behind NAT use source ports from 1024 up. Such a flow is a reply only if the other side sent first.
      requests AS (
        FROM pairs sent WHERE NOT may_be_reply OR (low_port >= 1024 AND NOT EXISTS (
          FROM pairs received WHERE received.src = sent.dst AND received.dst = sent.src AND received.low_port = sent.low_port
            AND received.first_seen <= sent.first_seen))),
      up AS (SELECT src, dst, sum(bytes) AS bytes, min(first_seen) AS first_seen, max(last_seen) AS last_seen FROM requests GROUP BY ALL),
      down AS (SELECT src, dst, sum(bytes) AS bytes FROM pairs GROUP BY ALL)
      SELECT up.src, up.dst, up.bytes AS bytes_sent, coalesce(down.bytes, 0) AS bytes_received, up.first_seen, up.last_seen
      FROM up LEFT JOIN down ON down.src = up.dst AND down.dst = up.src
      WHERE up.bytes >= 1e6 * $min_megabytes AND up.bytes >= 3 * coalesce(down.bytes, 0)
        AND (is_private(up.src) OR ip_label(up.src) IS NOT NULL)
        AND NOT (is_private(up.dst) OR ip_label(up.dst) IS NOT NULL OR up.dst <<= '224.0.0.0/3' OR up.dst <<= 'ff00::/8')
      ORDER BY bytes_sent DESC, up.src, up.dst
    parameters:
      min_megabytes: {type: number, default: 100}
