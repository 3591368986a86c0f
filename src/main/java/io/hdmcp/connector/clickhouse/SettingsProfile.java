package io.hdmcp.connector.clickhouse;

import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.model.error.ErrorCode.UPSTREAM;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.error.Failure;
import io.vertx.core.Future;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings that hd-mcp sends with each statement. Some ClickHouse settings return a partial or stale result with no
 * error, so hd-mcp turns them off. The user's profile may forbid a change, or limit it to a range.
 *
 * @param settings includes settings that already have the right value on this server, because each shard has its own
 *     profile
 * @param smallBlocks extra settings for downloads of raw records only, because they slow an aggregation by a quarter
 */
record SettingsProfile(int majorVersion, Map<String, String> settings, Map<String, String> smallBlocks) {
    private static final Map<String, String> REQUIRED = Stream.concat(
                    Stream.of("read", "result", "timeout", "group_by", "distinct", "set", "sort", "join", "transfer")
                            .flatMap(what -> Stream.of(what + "_overflow_mode", what + "_overflow_mode_leaf"))
                            .map(name -> Map.entry(name, "throw")),
                    Stream.of(
                                    "skip_unavailable_shards",
                                    "limit",
                                    "offset",
                                    "use_query_cache",
                                    "extremes",
                                    "output_format_native_encode_types_in_binary_format")
                            .map(name -> Map.entry(name, "0")))
            .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));

    /** Limits memory use, because the decoder buffers each block whole. */
    private static final long BLOCK_ROWS = 16_384;

    /** A row of system.settings. The bounds are null where the profile sets none. */
    private record Setting(
            String value,
            boolean isLocked,
            @Nullable String min,
            @Nullable String max) {
        long nearestAllowed(long wanted) {
            BigInteger allowed = BigInteger.valueOf(wanted);
            allowed = min == null ? allowed : allowed.max(new BigInteger(min));
            return (max == null ? allowed : allowed.min(new BigInteger(max))).longValue();
        }
    }

    static Future<SettingsProfile> read(ClickHouseClient clickHouse) {
        // With the query cache on, ClickHouse refuses to read a system table.
        return query(clickHouse.withSettings(Map.of("use_query_cache", "0")), "name, value, readonly, min, max")
                .recover(cause -> {
                    if (cause instanceof ServerError error && error.isSettingRefused()) {
                        throw cannotSet(clickHouse, Map.of("use_query_cache", "0"));
                    }
                    // A server that has no query cache may not list constraints either.
                    return cause instanceof ServerError error && error.number == ServerError.UNKNOWN_SETTING
                            ? query(clickHouse, "name, value")
                            : Future.failedFuture(cause);
                })
                .map(rows -> of(clickHouse, rows.path(0)));
    }

    /** Reads the settings as a single row, so that a row limit in the profile cannot truncate them. */
    private static Future<JsonNode> query(ClickHouseClient clickHouse, String columns) {
        String names = Stream.concat(Stream.of("readonly", "max_block_size", "priority"), REQUIRED.keySet().stream())
                .map(SqlQuoting::literal)
                .collect(joining(", "));
        return clickHouse.queryRows(
                "SELECT version(), groupArray((" + columns + ")) FROM system.settings WHERE name IN (" + names + ")",
                "its settings");
    }

    private static SettingsProfile of(ClickHouseClient clickHouse, JsonNode row) {
        Map<String, Setting> current = new HashMap<>();
        row.path(1)
                .forEach(setting -> current.put(
                        setting.path(0).asText(),
                        new Setting(
                                setting.path(1).asText(),
                                setting.path(2).asInt() != 0,
                                setting.path(3).textValue(),
                                setting.path(4).textValue())));
        Setting readOnly = current.get("readonly");
        if (readOnly == null) {
            throw new Failure(
                    UPSTREAM,
                    clickHouse.name()
                            + " did not show its settings. Have the operator check that the server is ClickHouse, and that the offset setting of hd-mcp's user is 0.");
        }
        // In ClickHouse, 1 is the highest priority.
        Map<String, Long> preferred = Map.of("max_block_size", BLOCK_ROWS, "priority", 256L - clickHouse.context.qos());
        Map<String, String> settings = new TreeMap<>();
        Map<String, String> smallBlocks = new TreeMap<>();
        Map<String, String> forbidden = new TreeMap<>();
        current.forEach((name, setting) -> {
            String required = REQUIRED.get(name);
            Long wanted = preferred.get(name);
            if (setting.isLocked() || readOnly.value().equals("1")) {
                if (required != null && !required.equals(setting.value())) {
                    forbidden.put(name, required);
                }
            } else if (required != null) {
                settings.put(name, required);
            } else if (wanted != null) {
                (name.equals("max_block_size") ? smallBlocks : settings)
                        .put(name, Long.toString(setting.nearestAllowed(wanted)));
            } else if (setting.value().equals("0") && setting.nearestAllowed(2) == 2) {
                settings.put("readonly", "2");
            }
        });
        if (!forbidden.isEmpty()) {
            throw cannotSet(clickHouse, forbidden);
        }
        return new SettingsProfile(
                Integer.parseInt(row.path(0).asText().replaceFirst("\\D.*", "")), settings, smallBlocks);
    }

    private static Failure cannotSet(ClickHouseClient clickHouse, Map<String, String> settings) {
        return new Failure(
                REFUSED,
                "hd-mcp's user on " + clickHouse.name()
                        + " may not change settings that a complete and current answer depends on. Have the operator set "
                        + settings + " in its profile, or allow the change with readonly=2 and no constraint.");
    }

    boolean setsPriority() {
        return settings.containsKey("priority");
    }
}
