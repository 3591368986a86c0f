-- 200 queries that a language model wrote for an analyst, knowing only the two tables and plain DuckDB. One is on each line.
SELECT src, sum(bytes) AS total_bytes FROM flows GROUP BY src ORDER BY total_bytes DESC LIMIT 1
SELECT dst, count(*) AS flows, sum(packets) AS pkts, sum(bytes) AS bytes FROM flows GROUP BY ALL ORDER BY bytes DESC LIMIT 4
SELECT count(*) AS n, count(DISTINCT src) AS sources, count(DISTINCT dst) AS destinations, min(ts) AS first_seen, max(ts) AS last_seen FROM flows
SELECT * FROM flows WHERE '10.0.1.5' IN (src, dst) AND bytes > 100 ORDER BY ts
FROM flows SELECT DISTINCT dst, dst_port WHERE src = '10.0.1.77'
SELECT CASE protocol WHEN 1 THEN 'ICMP' WHEN 6 THEN 'TCP' WHEN 17 THEN 'UDP' ELSE protocol::VARCHAR END AS proto, count(*) AS n, round(100.0 * count(*) / sum(count(*)) OVER (), 1) AS pct FROM flows GROUP BY protocol ORDER BY n DESC
SELECT src, dst, format_bytes(sum(bytes)::BIGINT) AS volume FROM flows WHERE src LIKE '10.%' AND dst NOT LIKE '10.%' GROUP BY src, dst ORDER BY sum(bytes) DESC
SELECT * EXCLUDE (src_port, tcp_flags) REPLACE (round(bytes / 1024.0, 1) AS bytes) FROM flows WHERE dst_port IN (445, 3389, 5985)
SELECT least(src, dst) AS a, greatest(src, dst) AS b, count(*) AS flows, sum(bytes) AS bytes FROM flows WHERE 443 IN (src_port, dst_port) GROUP BY 1, 2
SELECT DISTINCT ON (src) src, ts, dst, dst_port FROM flows WHERE src LIKE '10.0.1.%' ORDER BY src, ts DESC
SELECT addr, name FROM hosts WHERE up IS NOT TRUE
SELECT split_part(src, '.', 1) || '.' || split_part(src, '.', 2) || '.' || split_part(src, '.', 3) || '.0/24' AS subnet, count(DISTINCT src) AS hosts, sum(bytes) AS bytes FROM flows GROUP BY subnet ORDER BY bytes DESC
SELECT src FROM flows WHERE src LIKE '10.%' EXCEPT SELECT addr FROM hosts
SELECT src AS ip FROM flows INTERSECT SELECT dst FROM flows
SELECT ip, sum(sent) AS sent, sum(received) AS received, round((sum(sent) - sum(received)) / (sum(sent) + sum(received)), 3) AS pcr FROM (SELECT src AS ip, bytes AS sent, 0 AS received FROM flows UNION ALL SELECT dst, 0, bytes FROM flows) WHERE ip LIKE '10.0.1.%' GROUP BY ip
SELECT src, n: count(*), mb: round(sum(bytes) / 1e6, 3) FROM flows WHERE protocol = 6 GROUP BY src HAVING n > 5
SELECT date_trunc('minute', ts) AS minute, round(sum(bytes) * 8 / 60.0, 1) AS bps, round(sum(packets) / 60.0, 2) AS pps FROM flows GROUP BY 1 ORDER BY 1
SELECT time_bucket(INTERVAL 5 MINUTE, ts) AS bucket, protocol, count(*) AS flows, sum(bytes) AS bytes FROM flows GROUP BY ALL ORDER BY ALL
SELECT src, date_diff('second', min(ts), max(ts)) AS active_s, round(sum(bytes) / nullif(date_diff('second', min(ts), max(ts)), 0), 2) AS bytes_per_s FROM flows GROUP BY src HAVING count(*) > 1
SELECT strftime(ts, '%H:%M') AS hhmm, count(*) AS n, bar(count(*), 0, 40, 20) AS chart FROM flows GROUP BY hhmm ORDER BY hhmm
SELECT src, dst, dst_port, bytes FROM flows WHERE ts >= (SELECT max(ts) FROM flows) - INTERVAL '2 minutes'
SELECT dayname(ts) AS day, hour(ts) AS hr, count(*) AS flows, count(DISTINCT src) AS sources FROM flows WHERE hour(ts) NOT BETWEEN 8 AND 18 OR isodow(ts) > 5 GROUP BY ALL
SELECT src, dst, min(ts) AS first_seen, (max(ts) - min(ts))::VARCHAR AS duration FROM flows GROUP BY src, dst HAVING max(ts) - min(ts) >= INTERVAL 1 MINUTE
SELECT strftime(ts AT TIME ZONE 'UTC' AT TIME ZONE 'America/New_York', '%Y-%m-%d %H:%M:%S') AS local_time, src, dst, bytes FROM flows WHERE bytes > 1_000_000_000
SELECT epoch_ms(time_bucket(INTERVAL '2 minutes', ts)) AS time, src AS metric, sum(bytes) AS value FROM flows WHERE src IN ('10.0.1.20', '10.0.1.77') GROUP BY 1, 2 ORDER BY 1
SELECT src, dst_port, count(DISTINCT dst) AS targets FROM flows WHERE tcp_flags & 2 = 2 AND tcp_flags & 16 = 0 GROUP BY src, dst_port HAVING targets >= 10
SELECT src, dst, count(DISTINCT dst_port) AS ports, min(dst_port) || '-' || max(dst_port) AS port_range FROM flows GROUP BY src, dst HAVING count(DISTINCT dst_port) > 15
SELECT src, CASE WHEN count(DISTINCT dst) > 20 THEN 'horizontal scan' WHEN count(DISTINCT dst_port) > 20 THEN 'vertical scan' ELSE 'normal' END AS verdict, count(*) FILTER (tcp_flags = 2) AS syn_only FROM flows WHERE protocol = 6 GROUP BY src
WITH gaps AS (SELECT src, dst, dst_port, epoch(ts - lag(ts) OVER (PARTITION BY src, dst, dst_port ORDER BY ts)) AS gap FROM flows) SELECT src, dst, dst_port, count(gap) AS n, avg(gap) AS mean_gap, round(stddev_samp(gap) / avg(gap), 3) AS cv FROM gaps GROUP BY ALL HAVING count(gap) >= 5 ORDER BY cv
SELECT dst AS victim, src_port, count(DISTINCT src) AS reflectors, sum(bytes) // sum(packets) AS avg_pkt FROM flows WHERE protocol = 17 AND src_port IN (53, 123, 1900, 11211) GROUP BY ALL HAVING reflectors > 10
SELECT f.src, count(*) AS unanswered FROM flows f WHERE f.protocol = 6 AND NOT EXISTS (SELECT 1 FROM flows r WHERE r.src = f.dst AND r.dst = f.src AND r.src_port = f.dst_port AND r.dst_port = f.src_port) GROUP BY f.src ORDER BY unanswered DESC
SELECT src, dst AS rogue_resolver, count(*) AS queries FROM flows WHERE dst_port = 53 AND dst NOT IN ('10.0.0.53', '10.0.0.54') GROUP BY ALL
WITH iocs(ip, threat) AS (VALUES ('192.0.2.44', 'C2'), ('198.51.100.7', 'scanner'), ('203.0.113.200', 'phishing')) SELECT i.ip, i.threat, count(f.ts) AS hits, min(f.ts) AS first_hit FROM iocs i LEFT JOIN flows f ON i.ip IN (f.src, f.dst) GROUP BY ALL
SELECT DISTINCT s.dst, s.src AS scanner, l.src AS later_client, date_diff('second', s.ts, l.ts) AS delay_s FROM flows s JOIN flows l ON l.dst = s.dst AND l.ts > s.ts AND l.dst_port = 445 WHERE s.tcp_flags = 2
SELECT tcp_flags, concat_ws('|', CASE WHEN tcp_flags & 1 > 0 THEN 'FIN' END, CASE WHEN tcp_flags & 2 > 0 THEN 'SYN' END, CASE WHEN tcp_flags & 4 > 0 THEN 'RST' END, CASE WHEN tcp_flags & 8 > 0 THEN 'PSH' END, CASE WHEN tcp_flags & 16 > 0 THEN 'ACK' END) AS flags, count(*) AS n FROM flows WHERE protocol = 6 GROUP BY tcp_flags
SELECT src, dst, min(ts) AS first_seen FROM flows WHERE ts >= '2026-01-01 00:06:00' AND (src, dst) NOT IN (SELECT src, dst FROM flows WHERE ts < '2026-01-01 00:06:00') GROUP BY src, dst
WITH n AS (SELECT src, bytes, split_part(src, '.', 1)::BIGINT * 16777216 + split_part(src, '.', 2)::BIGINT * 65536 + split_part(src, '.', 3)::BIGINT * 256 + split_part(src, '.', 4)::BIGINT AS ip_int FROM flows) SELECT src, ip_int, sum(bytes) AS bytes FROM n WHERE ip_int BETWEEN 167772160 AND 184549375 GROUP BY ALL ORDER BY ip_int
WITH alerts AS (SELECT src AS ip, 'scan' AS rule, 30 AS points FROM flows WHERE tcp_flags = 2 GROUP BY src HAVING count(*) > 20 UNION ALL SELECT src, 'exfil', 80 FROM flows GROUP BY src HAVING sum(bytes) > 1e9 UNION ALL SELECT src, 'smb fan-out', 50 FROM flows WHERE dst_port = 445 GROUP BY src HAVING count(DISTINCT dst) >= 5 UNION ALL SELECT DISTINCT src, 'odd tls port', 20 FROM flows WHERE dst_port = 8443) SELECT ip, sum(points) AS risk, string_agg(rule, ', ' ORDER BY points DESC) AS reasons FROM alerts GROUP BY ip ORDER BY risk DESC
SELECT if(starts_with(src, '10.'), 'internal', 'external') || ' -> ' || if(starts_with(dst, '10.'), 'internal', 'external') AS direction, count(*) AS flows, sum(bytes) AS bytes FROM flows GROUP BY direction
SELECT src, dst, sum(bytes) AS b FROM flows WHERE src LIKE '10.%' GROUP BY src, dst QUALIFY rank() OVER (PARTITION BY src ORDER BY sum(bytes) DESC) = 1
SELECT ts, dst, sum(bytes) OVER (PARTITION BY src ORDER BY ts) AS running_bytes FROM flows WHERE src = '10.0.1.20' ORDER BY ts
WITH m AS (SELECT date_trunc('minute', ts) AS minute, count(*) AS n FROM flows GROUP BY 1) SELECT minute, n, round(avg(n) OVER w, 2) AS baseline, n > 2 * avg(n) OVER w AS spike FROM m WINDOW w AS (ORDER BY minute ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING) ORDER BY minute
SELECT src, max(fanout) AS peak_fanout FROM (SELECT src, count(DISTINCT dst) OVER (PARTITION BY src ORDER BY ts RANGE BETWEEN INTERVAL 60 SECONDS PRECEDING AND CURRENT ROW) AS fanout FROM flows) GROUP BY src HAVING peak_fanout > 1
WITH marked AS (SELECT src, dst, ts, bytes, CASE WHEN ts - lag(ts) OVER (PARTITION BY src, dst ORDER BY ts) <= INTERVAL 60 SECOND THEN 0 ELSE 1 END AS is_new FROM flows WHERE dst_port IN (443, 8443)), s AS (SELECT *, sum(is_new) OVER (PARTITION BY src, dst ORDER BY ts) AS session_id FROM marked) SELECT src, dst, session_id, min(ts) AS started, max(ts) AS ended, sum(bytes) AS bytes FROM s GROUP BY ALL
SELECT ts, coalesce(lag(dst) OVER (ORDER BY ts), '(start)') AS previous_dst, dst FROM flows WHERE src = '10.0.1.20' QUALIFY dst IS DISTINCT FROM lag(dst) OVER (ORDER BY ts)
SELECT dst, sum(bytes) AS b, round(100 * sum(sum(bytes)) OVER (ORDER BY sum(bytes) DESC) / sum(sum(bytes)) OVER (), 4) AS cumulative_pct FROM flows GROUP BY dst ORDER BY b DESC LIMIT 5
SELECT DISTINCT src, first_value(dst) OVER w AS first_dst, last_value(dst) OVER w AS last_dst FROM flows WHERE src IN ('10.0.1.5', '10.0.1.20', '203.0.113.9') WINDOW w AS (PARTITION BY src ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
SELECT src, dst, min(dst_port) AS from_port, max(dst_port) AS to_port FROM (SELECT src, dst, dst_port, dst_port - dense_rank() OVER (PARTITION BY src, dst ORDER BY dst_port) AS grp FROM flows) GROUP BY src, dst, grp HAVING count(DISTINCT dst_port) >= 5
SELECT ts, addr, score, last_value(score IGNORE NULLS) OVER (ORDER BY ts) AS score_filled, lead(name, 1, 'n/a') OVER (ORDER BY ts) AS next_name FROM hosts ORDER BY ts
SELECT src, count(*) AS n, dense_rank() OVER (ORDER BY count(*) DESC) AS rnk, round(percent_rank() OVER (ORDER BY count(*)), 3) AS pr, round(cume_dist() OVER (ORDER BY count(*)), 3) AS cd FROM flows GROUP BY src QUALIFY rnk <= 5
SELECT f.ts, f.src, h.name, h.up FROM flows f ASOF LEFT JOIN hosts h ON f.src = h.addr AND f.ts >= h.ts WHERE f.dst_port = 443 AND f.bytes > 1000000
SELECT smb.dst, smb.ts, c2.dst AS c2_server, c2.ts AS last_checkin FROM (SELECT * FROM flows WHERE dst_port = 445) smb ASOF JOIN (SELECT * FROM flows WHERE dst_port = 8443) c2 ON smb.src = c2.src AND smb.ts >= c2.ts
WITH dns AS (FROM flows WHERE dst_port = 53), tls AS (FROM flows WHERE dst_port IN (443, 8443)) SELECT dns.src, dns.dst AS resolver, tls.dst AS next_contact, epoch(tls.ts) - epoch(dns.ts) AS delay FROM dns ASOF JOIN tls ON dns.src = tls.src AND dns.ts <= tls.ts
SELECT s.src, t.dst_port, t.b FROM (SELECT DISTINCT src FROM flows WHERE src LIKE '10.0.1.%') s, LATERAL (SELECT dst_port, sum(bytes) AS b FROM flows f WHERE f.src = s.src GROUP BY dst_port ORDER BY b DESC LIMIT 2) t
SELECT h.addr, h.name, l.ts AS last_flow, l.dst FROM hosts h LEFT JOIN LATERAL (SELECT ts, dst FROM flows WHERE src = h.addr ORDER BY ts DESC LIMIT 1) l ON true
SELECT h.addr, h.name FROM hosts h ANTI JOIN flows f ON h.addr = f.src WHERE h.addr IS NOT NULL
SELECT f.src, count(*) AS n FROM flows f SEMI JOIN hosts h ON f.dst = h.addr AND h.up GROUP BY f.src
SELECT coalesce(h.addr, f.src) AS ip, CASE WHEN h.addr IS NULL THEN 'not in inventory' WHEN f.src IS NULL THEN 'silent' ELSE 'ok' END AS status FROM (SELECT addr FROM hosts WHERE addr IS NOT NULL) h FULL JOIN (SELECT DISTINCT src FROM flows WHERE src LIKE '10.%') f ON h.addr = f.src
SELECT f.src, h.name, f.bytes FROM flows f JOIN hosts h ON f.dst = replace(h.addr, '::ffff:', '') WHERE f.protocol = 1
SELECT h.addr, (SELECT count(*) FROM flows WHERE dst = h.addr) AS inbound, (SELECT count(*) FROM flows WHERE src = h.addr) AS outbound FROM hosts h WHERE h.up
SELECT coalesce(s.service, 'port ' || f.dst_port) AS service, sum(f.bytes) AS bytes FROM flows f LEFT JOIN (VALUES (22, 'ssh'), (53, 'dns'), (443, 'https'), (445, 'smb')) s(dst_port, service) USING (dst_port) WHERE f.tcp_flags <> 2 GROUP BY 1
SELECT coalesce(h.name, f.src) AS host, sum(f.bytes) AS bytes FROM flows f LEFT JOIN hosts h ON h.addr = f.src WHERE f.protocol = 6 GROUP BY 1 ORDER BY 2 DESC
SELECT coalesce(name, addr, 'unknown') AS label, CASE WHEN up THEN 'up' WHEN NOT up THEN 'down' ELSE '?' END AS state FROM hosts ORDER BY ts
SELECT CASE WHEN name IS NOT NULL THEN name || ' (' || ifnull(addr, 'no address') || ')' ELSE addr END AS display FROM hosts
SELECT coalesce(hs.name, f.src) AS source, coalesce(hd.name, f.dst) AS target, count(*) AS n FROM flows f LEFT JOIN hosts hs ON hs.addr = f.src LEFT JOIN hosts hd ON hd.addr = f.dst GROUP BY ALL HAVING n > 1
SELECT CASE WHEN src LIKE '10.%' THEN src ELSE 'internet' END AS origin, count(*) AS flows, sum(bytes) AS bytes FROM flows GROUP BY origin ORDER BY bytes DESC
SELECT CASE dst WHEN '10.0.0.53' THEN 'corp-dns' WHEN '192.0.2.44' THEN 'suspected C2' ELSE dst END AS destination, count(*) AS n FROM flows WHERE src IN ('10.0.1.20', '10.0.1.77') GROUP BY 1
SELECT src, CASE WHEN count(DISTINCT dst) = 1 THEN any_value(dst) ELSE count(DISTINCT dst) || ' hosts' END AS target FROM flows WHERE protocol = 6 GROUP BY src
SELECT CASE WHEN src = '10.0.1.5' THEN dst ELSE src END AS peer, CASE WHEN src = '10.0.1.5' THEN 'out' ELSE 'in' END AS direction, sum(bytes) AS bytes FROM flows WHERE src = '10.0.1.5' OR dst = '10.0.1.5' GROUP BY ALL
SELECT coalesce(src, 'TOTAL') AS source, count(*) AS flows, sum(bytes) AS bytes FROM flows WHERE protocol = 6 GROUP BY ROLLUP (src) ORDER BY bytes
SELECT coalesce(src, 'ALL') AS src, coalesce(dst, 'ALL') AS dst, sum(bytes) AS bytes FROM flows WHERE src LIKE '10.0.1.%' GROUP BY ROLLUP (flows.src, flows.dst)
SELECT protocol, tcp_flags, grouping(protocol, tcp_flags) AS lvl, count(*) AS n FROM flows GROUP BY CUBE (protocol, tcp_flags)
SELECT CASE WHEN grouping(src) = 1 THEN 'all sources' ELSE src END AS source, CASE WHEN grouping(dst_port) = 1 THEN 'all ports' ELSE dst_port::VARCHAR END AS port, sum(packets) AS packets FROM flows WHERE src LIKE '10.0.1.%' GROUP BY CUBE (src, dst_port)
SELECT CASE WHEN grouping(src) = 0 THEN 'src' WHEN grouping(dst) = 0 THEN 'dst' ELSE 'port' END AS dimension, coalesce(src, dst, dst_port::VARCHAR) AS value, count(*) AS n FROM flows GROUP BY GROUPING SETS ((src), (dst), (dst_port)) HAVING count(*) >= 10
SELECT coalesce(strftime(bucket, '%H:%M'), 'whole capture') AS period, count(DISTINCT src) AS sources, sum(bytes) AS bytes FROM (SELECT time_bucket(INTERVAL 2 MINUTE, ts) AS bucket, src, bytes FROM flows) GROUP BY GROUPING SETS ((bucket), ())
SELECT dst, sum(bytes) AS bytes FROM flows WHERE src = '10.0.1.77' GROUP BY dst UNION ALL SELECT 'total', sum(bytes) FROM flows WHERE src = '10.0.1.77' ORDER BY bytes DESC
WITH r AS (SELECT src, count(*) AS n, row_number() OVER (ORDER BY count(*) DESC) AS rn FROM flows GROUP BY src) SELECT src, n FROM r WHERE rn <= 4 UNION ALL SELECT 'other', sum(n) FROM r WHERE rn > 4
WITH top AS (SELECT dst FROM flows GROUP BY dst ORDER BY sum(bytes) DESC LIMIT 3) SELECT CASE WHEN dst IN (SELECT dst FROM top) THEN dst ELSE 'Other' END AS destination, sum(bytes) AS bytes FROM flows GROUP BY 1 ORDER BY 2 DESC
SELECT 'flows' AS metric, count(*)::VARCHAR AS value FROM flows UNION ALL SELECT 'top talker', arg_max(src, bytes) FROM flows UNION ALL SELECT 'most contacted', mode(dst) FROM flows UNION ALL SELECT 'last seen', max(ts)::VARCHAR FROM flows
SELECT ts, 'flow' AS kind, src AS ip, dst AS peer, bytes FROM flows WHERE src = '10.0.1.5' UNION ALL BY NAME SELECT ts, 'inventory' AS kind, addr AS ip, up, score FROM hosts WHERE addr = '10.0.1.5' ORDER BY ts
SELECT 'ip' AS type, dst AS indicator FROM flows WHERE dst_port = 8443 UNION SELECT 'hostname', name FROM hosts WHERE score > 1 UNION SELECT 'port', dst_port::VARCHAR FROM flows WHERE src = '10.0.1.77'
WITH RECURSIVE reach(ip, hops) AS (SELECT '198.51.100.8', 0 UNION SELECT f.dst, r.hops + 1 FROM reach r JOIN flows f ON f.src = r.ip WHERE r.hops < 4) SELECT ip, min(hops) AS hops FROM reach GROUP BY ip ORDER BY hops
WITH RECURSIVE edges AS (SELECT DISTINCT src, dst FROM flows), paths AS (SELECT dst, [src, dst] AS path FROM edges WHERE src = '198.51.100.8' UNION ALL SELECT e.dst, list_append(p.path, e.dst) FROM paths p JOIN edges e ON e.src = p.dst WHERE NOT list_contains(p.path, e.dst)) SELECT array_to_string(path, ' -> ') AS chain, len(path) - 1 AS hops FROM paths
WITH RECURSIVE spread AS (SELECT src AS host, min(ts) AS since, 0 AS depth FROM flows WHERE dst = '192.0.2.44' GROUP BY src UNION SELECT f.dst, f.ts, s.depth + 1 FROM spread s JOIN flows f ON f.src = s.host AND f.ts > s.since WHERE f.dst LIKE '10.%' AND s.depth < 3) SELECT * FROM spread
WITH RECURSIVE e AS (SELECT src AS a, dst AS b FROM flows UNION SELECT dst, src FROM flows), component(ip) AS (SELECT addr FROM hosts WHERE addr = '10.0.1.5' UNION SELECT e.b FROM component c JOIN e ON e.a = c.ip) SELECT ip FROM component
WITH RECURSIVE minutes(m) AS (SELECT date_trunc('minute', min(ts)) FROM flows UNION ALL SELECT m + INTERVAL 1 MINUTE FROM minutes WHERE m < TIMESTAMP '2026-01-01 00:09:00') SELECT m, count(f.src) AS udp_flows FROM minutes LEFT JOIN flows f ON date_trunc('minute', f.ts) = m AND f.protocol = 17 GROUP BY m ORDER BY m
SELECT src, list(DISTINCT dst_port ORDER BY dst_port) AS ports FROM flows WHERE protocol = 6 GROUP BY src
SELECT src, (list(dst ORDER BY ts))[1:3] AS first_three FROM flows WHERE src IN ('10.0.1.20', '10.0.1.5') GROUP BY src
SELECT src, list_filter(list_sort(list_distinct(list(dst_port))), lambda p: p IN (21, 22, 23, 25, 445, 3389)) AS risky_ports FROM flows GROUP BY src HAVING len(risky_ports) > 0
WITH t AS (SELECT src, dst, list(epoch(ts)::BIGINT ORDER BY ts) AS times FROM flows WHERE dst_port IN (443, 8443) GROUP BY ALL) SELECT src, dst, list_transform(range(1, len(times)), lambda i: times[i + 1] - times[i]) AS gaps, list_aggregate(gaps, 'median') AS median_gap FROM t
WITH t AS (SELECT src, list(DISTINCT dst) AS targets FROM flows GROUP BY src HAVING count(DISTINCT dst) > 1) SELECT a.src, b.src AS other, len(list_intersect(a.targets, b.targets)) AS shared, round(shared / len(list_distinct(a.targets || b.targets)), 3) AS jaccard FROM t a JOIN t b ON a.src <> b.src WHERE list_has_any(a.targets, b.targets)
SELECT ip, count(*) AS appearances FROM (SELECT unnest([src, dst]) AS ip FROM flows) GROUP BY ip HAVING count(*) >= 10 ORDER BY appearances DESC
SELECT DISTINCT src, list_reduce([x::BIGINT FOR x IN string_split(src, '.')], lambda a, b: a * 256 + b) AS as_int FROM flows WHERE protocol = 1
SELECT DISTINCT src, tcp_flags, list_filter(['FIN', 'SYN', 'RST', 'PSH', 'ACK', 'URG'], lambda f, i: (tcp_flags >> (i - 1)) & 1 = 1) AS flags FROM flows WHERE protocol = 6
SELECT DISTINCT dst, array_to_string(list_reverse(string_split(dst, '.')), '.') || '.in-addr.arpa' AS ptr FROM flows WHERE dst NOT LIKE '10.%'
SELECT arg_max(dst, b, 3) AS top_destinations, max(b, 3) AS their_bytes FROM (SELECT dst, sum(bytes) AS b FROM flows GROUP BY dst)
SELECT w.ip, w.priority, count(f.dst) AS flows FROM unnest(['192.0.2.44', '203.0.113.9', '203.0.113.99']) WITH ORDINALITY AS w(ip, priority) LEFT JOIN flows f ON f.dst = w.ip GROUP BY ALL ORDER BY w.priority
SELECT dst, string_agg(src, ', ' ORDER BY first_seen) AS sources FROM (SELECT dst, src, min(ts) AS first_seen FROM flows WHERE protocol = 6 GROUP BY ALL) GROUP BY dst HAVING count(*) > 1
SELECT src, count(*) AS n FROM flows WHERE dst = ANY (['10.0.0.1', '10.0.0.53', '10.0.1.5']) GROUP BY src
SELECT src, arg_max({'dst': dst, 'port': dst_port, 'at': ts}, ts) AS last_flow FROM flows WHERE src LIKE '10.0.1.%' GROUP BY src
SELECT src, list(struct_pack(port := dst_port, bytes := b) ORDER BY b DESC) AS services FROM (SELECT src, dst_port, sum(bytes) AS b FROM flows WHERE src LIKE '10.0.1.%' GROUP BY ALL) GROUP BY src
SELECT unnest(conn), n FROM (SELECT {'src': src, 'dst': dst, 'dport': dst_port, 'proto': protocol} AS conn, count(*) AS n FROM flows GROUP BY conn) WHERE n > 1
SELECT h FROM hosts h WHERE h.up
SELECT src, map_from_entries(list((dst, b) ORDER BY b DESC)) AS bytes_by_peer FROM (SELECT src, dst, sum(bytes) AS b FROM flows WHERE dst_port IN (53, 443, 8443) GROUP BY ALL) GROUP BY src
SELECT coalesce(MAP {1: 'icmp', 6: 'tcp', 17: 'udp'}[protocol], 'other') AS proto, count(DISTINCT src) AS sources FROM flows GROUP BY 1
SELECT DISTINCT src, coalesce(MAP {'10.0.1.5': 'file server', '10.0.1.77': 'finance laptop'}[src], src) AS asset FROM flows WHERE src LIKE '10.%'
SELECT e.key AS dst, e.value AS flows FROM (SELECT unnest(map_entries(histogram(dst))) AS e FROM flows WHERE src = '10.0.1.77')
SELECT to_json(f) AS event FROM flows f WHERE bytes > 1e9
SELECT json_object('source', src, 'targets', count(DISTINCT dst), 'first_seen', min(ts), 'rule', 'syn_scan') AS alert FROM flows WHERE tcp_flags = 2 GROUP BY src
SELECT json_group_array(json_object('ip', dst, 'bytes', b)) AS top FROM (SELECT dst, sum(bytes) AS b FROM flows GROUP BY dst ORDER BY b DESC LIMIT 3)
SELECT json_group_object(src, n) AS flows_by_source FROM (SELECT src, count(*) AS n FROM flows GROUP BY src ORDER BY n DESC LIMIT 4)
SELECT to_json({'@timestamp': strftime(ts, '%Y-%m-%dT%H:%M:%SZ'), 'source': {'ip': src, 'port': src_port}, 'destination': {'ip': dst, 'port': dst_port}, 'network': {'bytes': bytes}}) AS ecs FROM flows WHERE dst_port = 53
WITH feed AS (SELECT unnest(from_json('[{"ip":"192.0.2.44","tag":"c2","confidence":90},{"ip":"203.0.113.9","tag":"storage","confidence":60}]', '[{"ip":"VARCHAR","tag":"VARCHAR","confidence":"INTEGER"}]'), recursive := true)) SELECT f.src, f.dst, feed.tag, feed.confidence, sum(f.bytes) AS bytes FROM flows f JOIN feed ON f.dst = feed.ip GROUP BY ALL
SELECT j.key AS ip, j.value ->> '$' AS owner, count(*) AS flows FROM json_each('{"10.0.1.5":"backup","10.0.1.20":"alice","10.0.1.77":"bob"}') j JOIN flows f ON f.src = j.key GROUP BY ALL
SELECT h.name, j.key, j.value FROM hosts h, json_each(to_json(h)) j WHERE h.name = 'gateway'
SELECT t.fullkey, t.type, t.atom FROM (SELECT json_object('conn', json_object('src', src, 'dst', dst), 'ports', json_array(src_port, dst_port)) AS doc FROM flows WHERE src = '203.0.113.9') d, json_tree(d.doc) t WHERE t.atom IS NOT NULL
WITH events AS (SELECT json_object('src', src, 'dst', dst, 'stats', json_object('bytes', bytes)) AS j FROM flows WHERE dst_port = 443) SELECT j ->> 'src' AS src, sum((j ->> '$.stats.bytes')::BIGINT) AS bytes FROM events GROUP BY 1
SELECT src, dst, count(*) AS n FROM flows WHERE dst IN (SELECT unnest(json_extract_string('{"indicators":[{"value":"192.0.2.44"},{"value":"192.0.2.53"}]}', '$.indicators[*].value'))) GROUP BY ALL
SELECT json_merge_patch(json_object('addr', addr, 'name', name), json_object('status', CASE WHEN up THEN 'up' ELSE 'down' END)) AS doc FROM hosts WHERE addr IS NOT NULL
SELECT json_pretty(to_json({'host': src, 'ports': list(DISTINCT dst_port ORDER BY dst_port), 'flows': count(*)})) AS report FROM flows WHERE src = '10.0.1.77' GROUP BY src
SELECT regexp_extract(dst, '^(\d+\.\d+\.\d+)\.', 1) AS net, count(DISTINCT dst) AS hosts, count(*) AS flows FROM flows GROUP BY net ORDER BY flows DESC
SELECT DISTINCT dst FROM flows WHERE NOT regexp_matches(dst, '^(10\.|192\.168\.|172\.(1[6-9]|2[0-9]|3[01])\.)')
SELECT regexp_replace(src, '\.\d+$', '.x') AS masked, sum(packets) AS packets FROM flows GROUP BY masked
SELECT printf('%s:%d -> %s:%d (%d bytes)', src, src_port, dst, dst_port, bytes) AS line FROM flows WHERE dst_port = 445
SELECT format('{} sent {:,} bytes to {} hosts ({:.1f} bytes/packet)', src, sum(bytes)::BIGINT, count(DISTINCT dst), sum(bytes) / sum(packets)) AS summary FROM flows WHERE src LIKE '10.0.1.%' GROUP BY src
SELECT 'iptables -A INPUT -s ' || src || ' -j DROP' AS rule FROM flows WHERE tcp_flags = 2 GROUP BY src HAVING count(*) > 20
SELECT DISTINCT replace(dst, '.', '[.]') AS defanged, left(sha256(src), 12) AS client_pseudonym FROM flows WHERE src = '10.0.1.77' AND dst NOT LIKE '10.%'
SELECT addr, CASE WHEN addr ILIKE '::ffff:%' THEN 'v4-mapped' WHEN addr ILIKE 'fe80:%' THEN 'link-local' WHEN contains(addr, ':') THEN 'ipv6' WHEN addr IS NULL THEN 'missing' ELSE 'ipv4' END AS family FROM hosts
SELECT name, addr FROM hosts WHERE name SIMILAR TO '[0-9]+(\.[0-9]+){3}' OR jaro_winkler_similarity(lower(name), 'gatway') > 0.85
SELECT DISTINCT regexp_extract(src, '(\d+)\.(\d+)\.(\d+)\.(\d+)', ['a', 'b', 'c', 'd']) AS octets FROM flows WHERE protocol = 1
SELECT protocol, histogram(tcp_flags) AS flags FROM flows GROUP BY protocol
SELECT histogram(bytes, [100, 1000, 10000, 10000000, 10000000000]) AS size_buckets FROM flows
FROM histogram(flows, protocol)
SELECT * FROM histogram(flows, dst_port, bin_count := 5)
SELECT bin, count FROM histogram_values(flows, src_port, bin_count := 6, technique := 'equi-width')
WITH outbound AS (SELECT dst FROM flows WHERE src LIKE '10.0.1.%' AND dst NOT LIKE '10.%') SELECT * FROM histogram(outbound, dst)
SELECT floor(log10(bytes))::INT AS magnitude, count(*) AS n, repeat('#', (count(*) // 2)::INT) AS bar FROM flows GROUP BY 1 ORDER BY 1
SELECT protocol, approx_count_distinct(src) AS approx_sources, count(DISTINCT src) AS exact_sources, approx_count_distinct(dst_port) AS approx_ports FROM flows GROUP BY protocol
SELECT approx_top_k(src, 3) AS heavy_hitters FROM flows WHERE protocol = 6
SELECT dst_port, approx_quantile(bytes, 0.5) AS p50, reservoir_quantile(packets, 0.5) AS p50_packets FROM flows WHERE dst_port IN (22, 445, 8443, 33000) GROUP BY dst_port
SELECT protocol, quantile_cont(bytes, [0.25, 0.5, 0.75]) AS quartiles, quantile_disc(bytes, 0.99) AS p99 FROM flows GROUP BY protocol
SELECT round(percentile_cont(0.95) WITHIN GROUP (ORDER BY mbps), 3) AS p95_mbps FROM (SELECT sum(bytes) * 8 / 60e6 AS mbps FROM flows GROUP BY date_trunc('minute', ts))
SELECT ts, src, dst, round((bytes - avg(bytes) OVER ()) / stddev_pop(bytes) OVER (), 2) AS z FROM flows QUALIFY abs(z) > 3
WITH s AS (SELECT median(bytes) AS med, mad(bytes) AS mad FROM flows WHERE protocol = 6 AND tcp_flags <> 2) SELECT src, dst, count(*) AS outliers FROM flows, s WHERE protocol = 6 AND bytes > med + 5 * mad GROUP BY ALL
SELECT round(corr(bytes, packets), 4) AS r, round(regr_slope(bytes, packets), 2) AS bytes_per_packet, round(skewness(bytes), 3) AS skew, round(kurtosis(bytes), 3) AS kurt FROM flows
SELECT src, round(entropy(dst), 3) AS dst_entropy, round(entropy(dst_port), 3) AS port_entropy FROM flows GROUP BY src HAVING count(*) >= 5
SELECT src, bit_or(tcp_flags) AS all_flags, bool_and(packets = 1) AS single_packet_only, count_if(dst_port < 1024) AS low_ports, round(geomean(bytes), 1) AS typical_bytes FROM flows WHERE protocol = 6 GROUP BY src
WITH v AS (SELECT src, [count(*), count(DISTINCT dst), count(DISTINCT dst_port), ln(sum(bytes))]::DOUBLE[] AS vec FROM flows WHERE protocol = 6 GROUP BY src) SELECT b.src, round(list_cosine_similarity(a.vec, b.vec), 4) AS similarity FROM v a, v b WHERE a.src = '10.0.1.77' AND b.src <> a.src ORDER BY similarity DESC LIMIT 3
SELECT src, round(array_distance(array_value(avg(packets), avg(bytes), avg(tcp_flags))::DOUBLE[3], [1, 60, 2]::DOUBLE[3]), 2) AS distance_from_syn_probe FROM flows WHERE protocol = 6 GROUP BY src ORDER BY 2
WITH p AS (SELECT src, [count_if(protocol = 6), count_if(protocol = 17), count_if(dst LIKE '10.%')]::FLOAT[3] AS v FROM flows WHERE src LIKE '10.0.1.%' GROUP BY src) SELECT a.src, b.src AS nearest, round(array_cosine_distance(a.v, b.v)::DOUBLE, 3) AS d FROM p a JOIN p b ON a.src <> b.src QUALIFY row_number() OVER (PARTITION BY a.src ORDER BY d) = 1
PIVOT flows ON protocol USING sum(bytes) GROUP BY src
PIVOT (SELECT src, dst_port, bytes FROM flows WHERE src LIKE '10.0.1.%') ON dst_port IN (53, 443, 445, 8443) USING sum(bytes) GROUP BY src
PIVOT (SELECT date_trunc('minute', ts) AS minute, src, bytes FROM flows WHERE src LIKE '10.0.1.%') ON src USING sum(bytes) GROUP BY minute ORDER BY minute
SELECT * FROM (SELECT dst, protocol, packets FROM flows WHERE dst NOT LIKE '10.0.2.%') PIVOT (sum(packets) FOR protocol IN (1 AS icmp, 6 AS tcp, 17 AS udp))
WITH p AS (PIVOT flows ON protocol USING count(*) GROUP BY src) SELECT src, "6" AS tcp, "17" AS udp FROM p WHERE "6" > 0 AND "17" > 0
SELECT * FROM (PIVOT flows ON tcp_flags USING count(*) GROUP BY src) WHERE "2" > 10
PIVOT (FROM flows WHERE src LIKE '10.0.1.%') ON protocol, tcp_flags USING count(*) GROUP BY src
PIVOT flows ON CASE WHEN dst LIKE '10.%' THEN 'internal' ELSE 'external' END USING count(*) AS flows, sum(bytes) AS bytes GROUP BY protocol
PIVOT (FROM flows WHERE protocol = 6) ON strftime(time_bucket(INTERVAL 2 MINUTE, ts), '%H:%M') USING count(*) GROUP BY src
PIVOT flows ON src IN ('10.0.1.20', '10.0.1.77') USING sum(packets) GROUP BY protocol
WITH web AS (SELECT src, dst, bytes FROM flows WHERE dst_port IN (443, 8443)) PIVOT web ON dst USING sum(bytes) GROUP BY src
PIVOT (FROM flows WHERE dst_port IN (53, 443, 8443)) ON dst_port USING arg_max(dst, ts) GROUP BY src
WITH p AS (PIVOT flows ON protocol IN (6 AS tcp, 17 AS udp) USING sum(bytes) GROUP BY dst) SELECT coalesce(h.name, p.dst) AS host, p.tcp, p.udp FROM p JOIN hosts h ON h.addr = p.dst
UNPIVOT (SELECT protocol, sum(bytes) AS bytes, sum(packets) AS packets FROM flows GROUP BY protocol) ON bytes, packets INTO NAME metric VALUE total
SELECT ip, role, count(*) AS n FROM flows UNPIVOT (ip FOR role IN (src, dst)) GROUP BY ALL HAVING n >= 10
UNPIVOT (SELECT COLUMNS(*)::VARCHAR FROM flows WHERE src = '203.0.113.9') ON COLUMNS(*) INTO NAME field VALUE value
SELECT * FROM (SELECT ts, addr, name FROM hosts) UNPIVOT INCLUDE NULLS (identifier FOR kind IN (addr, name))
SELECT side, ip, port, sum(bytes) AS bytes FROM (UNPIVOT (FROM flows WHERE bytes > 1e9) ON (src, src_port) AS client, (dst, dst_port) AS server INTO NAME side VALUE ip, port) GROUP BY ALL
SELECT count(*) - count(COLUMNS(*)) FROM hosts
SELECT src, sum(COLUMNS('packets|bytes')) AS "total_\0" FROM flows WHERE protocol = 6 GROUP BY src
SELECT count(DISTINCT COLUMNS(* EXCLUDE (ts))) FROM flows
SELECT COLUMNS(lambda c: c LIKE 'src%' OR c LIKE 'dst%') FROM flows WHERE dst_port = 53
SELECT ts, src, dst FROM flows WHERE COLUMNS('^(src|dst)$') LIKE '10.%'
SUMMARIZE SELECT src_port, dst_port, protocol FROM flows WHERE dst_port = 445
SELECT column_name, min, max, null_percentage FROM (SUMMARIZE hosts) -- differs: an address is not ordered or hashed as its text
SELECT column_name, column_type, approx_unique, count, null_percentage FROM (SUMMARIZE flows) -- differs: an address is not ordered or hashed as its text
DESCRIBE flows
DESCRIBE SELECT src, count(*) AS n, sum(bytes) AS bytes, avg(packets) AS avg_packets FROM flows GROUP BY src
SELECT column_name, column_type FROM (DESCRIBE hosts)
SHOW TABLES
SELECT table_name, column_name, data_type FROM information_schema.columns WHERE table_name IN ('flows', 'hosts') ORDER BY table_name, ordinal_position
SELECT table_name FROM information_schema.tables WHERE table_schema = 'main' ORDER BY table_name
SELECT name, type FROM pragma_table_info('flows') ORDER BY cid
SELECT table_name, list(column_name ORDER BY column_index) AS columns FROM duckdb_columns() WHERE table_name IN ('flows', 'hosts') GROUP BY table_name
SELECT DISTINCT typeof(ts), typeof(src), typeof(bytes) FROM flows
SELECT g.minute, coalesce(sum(f.bytes), 0) AS bytes FROM generate_series(TIMESTAMP '2026-01-01 00:00:00', TIMESTAMP '2026-01-01 00:09:00', INTERVAL 1 MINUTE) g(minute) LEFT JOIN flows f ON date_trunc('minute', f.ts) = g.minute AND f.src = '10.0.1.20' GROUP BY g.minute ORDER BY g.minute
WITH buckets AS (SELECT unnest(generate_series(min(ts), max(ts), INTERVAL 2 MINUTE)) AS b FROM flows), srcs AS (SELECT DISTINCT src FROM flows WHERE src LIKE '10.0.1.%') SELECT s.src, b.b, count(f.ts) AS n FROM buckets b CROSS JOIN srcs s LEFT JOIN flows f ON f.src = s.src AND f.ts >= b.b AND f.ts < b.b + INTERVAL 2 MINUTE GROUP BY ALL
SELECT '10.0.2.' || i AS not_probed FROM range(1, 41) t(i) WHERE '10.0.2.' || i NOT IN (SELECT dst FROM flows WHERE src = '198.51.100.7')
SELECT count(*) AS sampled FROM flows USING SAMPLE 20 ROWS
SELECT avg(bytes) AS avg_probe_bytes, count(*) AS n FROM (SELECT * FROM flows WHERE tcp_flags = 2) USING SAMPLE reservoir(10 ROWS) REPEATABLE (42)
SELECT ts, src, dst, dst_port FROM flows ORDER BY md5(concat_ws('|', ts, src, dst, src_port, dst_port)) LIMIT 8
SELECT protocol, count(*) * 4 AS estimated_flows FROM flows WHERE hash(src, dst, dst_port) % 4 = 0 GROUP BY protocol -- differs: an address is not ordered or hashed as its text
SELECT src, dst, dst_port, sum(bytes) AS bytes FROM flows GROUP BY src, dst, dst_port HAVING sum(bytes) > 10000 AND dst_port < 1024 ORDER BY bytes DESC LIMIT 10
SELECT * FROM hosts ORDER BY score DESC NULLS LAST LIMIT 3
SELECT as_number, 'AS' || as_number AS asn, count(f.dst) AS inbound_flows, coalesce(sum(f.bytes), 0) AS bytes FROM hosts h LEFT JOIN flows f ON f.dst = h.addr WHERE as_number > 0 GROUP BY as_number
SELECT o.src AS client, o.dst AS server, o.b AS uploaded, i.b AS downloaded, o.b / i.b AS ratio FROM (SELECT src, dst, sum(bytes) AS b FROM flows GROUP BY ALL) o JOIN (SELECT src, dst, sum(bytes) AS b FROM flows GROUP BY ALL) i ON o.src = i.dst AND o.dst = i.src WHERE o.b > 100 * i.b
SELECT src, sum(bytes) FILTER (WHERE ts < '2026-01-01 00:05:00') AS before, sum(bytes) FILTER (WHERE ts >= '2026-01-01 00:05:00') AS after, round(100.0 * (coalesce(after, 0) - before) / before, 1) AS pct_change FROM flows WHERE src LIKE '10.0.1.%' GROUP BY src
SELECT DISTINCT dst, string_split(dst, '.')[4]::INT AS last_octet FROM flows WHERE src = '198.51.100.7' ORDER BY last_octet DESC LIMIT 5 OFFSET 5
WITH per_src AS MATERIALIZED (SELECT src, count(*) AS n, count(DISTINCT dst) AS peers FROM flows GROUP BY src) SELECT src, n, peers FROM per_src WHERE n > (SELECT avg(n) + stddev(n) FROM per_src) OR peers > (SELECT quantile_cont(peers, 0.95) FROM per_src)
SELECT ts, printf('%-15s %-15s %s', src, dst, CASE WHEN dst_port = 445 THEN 'lateral movement' WHEN dst_port = 53 THEN 'dns lookup' ELSE 'beacon #' || row_number() OVER (PARTITION BY dst ORDER BY ts) END) AS event FROM flows WHERE src = '10.0.1.77' ORDER BY ts
