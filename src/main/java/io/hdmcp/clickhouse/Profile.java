package io.hdmcp.clickhouse;

import static io.hdmcp.failure.Code.REFUSED;
import static io.hdmcp.failure.Code.UPSTREAM;
import static java.util.stream.Collectors.joining;

import io.hdmcp.failure.Failure;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What the server lets our user set, and what has to be set. A profile can make ClickHouse stop early, or leave out a shard,
 * and call that success.
 *
 * @param settings to send with each statement
 * @param isLocked whether the user may set nothing, so that there is no priority
 */
record Profile(int majorVersion, Map<String, String> settings, boolean isLocked) {
    private static final Map<String, String> NEEDED = Map.of(
            "read_overflow_mode",
            "throw",
            "read_overflow_mode_leaf",
            "throw",
            "result_overflow_mode",
            "throw",
            "timeout_overflow_mode",
            "throw",
            "timeout_overflow_mode_leaf",
            "throw",
            "skip_unavailable_shards",
            "0",
            "limit",
            "0",
            "offset",
            "0",
            "use_query_cache",
            "0",
            "extremes",
            "0");

    static Future<Profile> of(Server server) {
        String names = Stream.concat(Stream.of("readonly"), NEEDED.keySet().stream())
                .map(Sql::literal)
                .collect(joining(", "));
        // In one row, which no limit cuts.
        return server.rows(
                        "SELECT version(), groupArray(name), groupArray(value) FROM system.settings WHERE name IN ("
                                + names + ")",
                        "its settings")
                .map(rows -> {
                    Map<String, String> values = new HashMap<>();
                    for (int i = 0; i < rows.at("/0/1").size(); i++) {
                        values.put(
                                rows.at("/0/1/" + i).asText(),
                                rows.at("/0/2/" + i).asText());
                    }
                    String readOnly = values.remove("readonly");
                    if (readOnly == null) {
                        throw new Failure(
                                UPSTREAM,
                                server.name()
                                        + " did not show its settings. Have the operator check that it is ClickHouse, and that our user's offset is 0.");
                    }
                    return of(
                            server,
                            Integer.parseInt(rows.at("/0/0").asText().replaceFirst("\\D.*", "")),
                            readOnly,
                            values);
                });
    }

    private static Profile of(Server server, int majorVersion, String readOnly, Map<String, String> values) {
        Map<String, String> settings = new TreeMap<>(NEEDED);
        settings.entrySet()
                .removeIf(needed -> needed.getValue().equals(values.getOrDefault(needed.getKey(), needed.getValue())));
        if (readOnly.equals("1")) {
            if (!settings.isEmpty()) {
                throw new Failure(
                        REFUSED,
                        "Our user on " + server.name()
                                + " could be given part of the rows as if it were all. Have the operator set "
                                + settings + " in its profile, or readonly=2.");
            }
            return new Profile(majorVersion, settings, true);
        }
        if (readOnly.equals("0")) {
            settings.put("readonly", "2");
        }
        // There, 1 is the highest.
        settings.put("priority", Integer.toString(256 - server.errand.qos()));
        return new Profile(majorVersion, settings, false);
    }
}
