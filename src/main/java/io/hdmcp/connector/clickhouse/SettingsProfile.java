package io.hdmcp.connector.clickhouse;

import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.model.error.ErrorCode.UPSTREAM;
import static java.util.stream.Collectors.joining;

import io.hdmcp.model.error.Failure;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What the server lets our user set, and what has to be set. A profile can make ClickHouse stop early, or leave out a shard,
 * and call that success.
 *
 * @param settings to send with each statement, whatever their values here, as a shard has its own profile
 * @param isReadOnly whether the user may set nothing, so that there is no priority
 */
record SettingsProfile(int majorVersion, Map<String, String> settings, boolean isReadOnly) {
    private static final Map<String, String> REQUIRED_SETTINGS = Stream.concat(
                    Stream.of("read", "result", "timeout", "group_by", "distinct", "set", "sort", "join", "transfer")
                            .flatMap(what -> Stream.of(what + "_overflow_mode", what + "_overflow_mode_leaf"))
                            .map(name -> Map.entry(name, "throw")),
                    Stream.of("skip_unavailable_shards", "limit", "offset", "use_query_cache", "extremes")
                            .map(name -> Map.entry(name, "0")))
            .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));

    /** A block is held whole while it is read. */
    private static final String BLOCK_ROWS = "16384";

    static Future<SettingsProfile> of(ClickHouseClient clickHouse) {
        String names = Stream.concat(Stream.of("readonly"), REQUIRED_SETTINGS.keySet().stream())
                .map(SqlQuoting::literal)
                .collect(joining(", "));
        // In one row, which no limit cuts.
        return clickHouse
                .queryRows(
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
                                clickHouse.name()
                                        + " did not show its settings. Have the operator check that it is ClickHouse, and that our user's offset is 0.");
                    }
                    return of(
                            clickHouse,
                            Integer.parseInt(rows.at("/0/0").asText().replaceFirst("\\D.*", "")),
                            readOnly,
                            values);
                });
    }

    private static SettingsProfile of(
            ClickHouseClient clickHouse, int majorVersion, String readOnly, Map<String, String> values) {
        Map<String, String> settings = new TreeMap<>(REQUIRED_SETTINGS);
        settings.keySet().retainAll(values.keySet());
        if (readOnly.equals("1")) {
            settings.entrySet().removeAll(values.entrySet());
            if (!settings.isEmpty()) {
                throw new Failure(
                        REFUSED,
                        "Our user on " + clickHouse.name()
                                + " could be given part of the rows as if it were all. Have the operator set "
                                + settings + " in its profile, or readonly=2.");
            }
            return new SettingsProfile(majorVersion, settings, true);
        }
        if (readOnly.equals("0")) {
            settings.put("readonly", "2");
        }
        settings.put("max_block_size", BLOCK_ROWS);
        // There, 1 is the highest.
        settings.put("priority", Integer.toString(256 - clickHouse.context.qos()));
        return new SettingsProfile(majorVersion, settings, false);
    }
}
