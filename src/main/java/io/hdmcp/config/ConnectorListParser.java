package io.hdmcp.config;

import io.hdmcp.model.SqlNames;
import io.hdmcp.model.address.NamedNetworks;
import io.hdmcp.model.error.SetupException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads proxies.yaml. */
final class ConnectorListParser {
    private static final List<String> TLS_KEYS = List.of("ca_file", "cert_file", "key_file");
    private static final List<String> KEYS = List.of(
            "url", "type", "ca_file", "cert_file", "key_file", "full_scan", "address_columns", "allow_groups", "views");
    private static final List<String> HD_KEYS = List.of("token_file", "return_transport", "max_frame_bytes");
    private static final List<String> CLICKHOUSE_KEYS = List.of("database", "user", "password_file", "tables");

    private ConnectorListParser() {}

    /**
     * Parses the file. {@code embedded} holds the entries from the command line, whose names the file may not reuse. If
     * it has a connector, the file may omit {@code proxies}.
     */
    static ConnectorList parse(YamlMapping root, ConnectorList embedded) {
        root.allowOnly(List.of("proxies", "lists", "networks"));
        Set<String> takenNames =
                embedded.connectors().stream().map(ConnectorConfig::name).collect(Collectors.toSet());
        boolean mayLackProxies = !takenNames.isEmpty() && !root.keys().isEmpty();
        List<ConnectorConfig> connectors = mayLackProxies && !root.keys().contains("proxies")
                ? List.of()
                : root.mapping("proxies").keys().stream()
                        .map(name -> connector(root.mapping("proxies"), name, takenNames))
                        .toList();
        return new ConnectorList(
                connectors,
                FileDatasetParser.lists(root, embedded.lists()),
                DefinitionParser.networks(root),
                NamedNetworks.NONE,
                null);
    }

    private static ConnectorConfig connector(YamlMapping connectors, String name, Set<String> takenNames) {
        if (!name.matches(ConnectorConfig.NAME_PATTERN)) {
            throw connectors.errorAt(name, "a Proxy's name is up to 64 letters, digits, '_', '.' and '-'");
        }
        if (name.equals("health") || takenNames.contains(name)) {
            String owner = name.equals("health") ? "the path /mcp/health" : "--demo or --data";
            throw connectors.errorAt(name, "the name '" + name + "' is taken by " + owner);
        }
        YamlMapping entry = connectors.mapping(name);
        String type = entry.choice("type", "hd", "clickhouse", "files");
        if (type.equals("files")) {
            entry.allowOnly(List.of("type", "datasets", "full_scan", "allow_groups", "views"));
            return ConnectorConfig.files(
                    name,
                    fullScan(entry),
                    allowGroups(entry),
                    FileDatasetParser.parse(entry),
                    DefinitionParser.views(entry));
        }
        if (entry.keys().contains("datasets")) {
            throw entry.errorAt("datasets", "only files have datasets. Set type: files");
        }
        boolean isHd = type.equals("hd");
        if (isHd && entry.keys().contains("tables")) {
            throw entry.errorAt("tables", "only ClickHouse has tables. Add type: clickhouse");
        }
        entry.allowOnly(Stream.concat(KEYS.stream(), (isHd ? HD_KEYS : CLICKHOUSE_KEYS).stream())
                .toList());

        URI url =
                url(entry, entry.text("url").orElseThrow(() -> connectors.errorAt(name, "'" + name + "' has no url")));
        checkTls(entry, url);

        return new ConnectorConfig(
                name,
                url,
                entry.path(isHd ? "token_file" : "password_file"),
                entry.path("ca_file"),
                entry.path("cert_file"),
                entry.path("key_file"),
                fullScan(entry),
                entry.list("address_columns", ".+\\..+", "columns such as [flows.next_hop]"),
                allowGroups(entry),
                udpFrameBytes(entry),
                null,
                isHd ? null : clickHouse(entry),
                List.of(),
                DefinitionParser.views(entry));
    }

    private static ConnectorConfig.FullScanPolicy fullScan(YamlMapping entry) {
        return ConnectorConfig.FullScanPolicy.valueOf(
                entry.choice("full_scan", "acknowledge", "ask", "refuse").toUpperCase(Locale.ROOT));
    }

    static @Nullable Set<String> allowGroups(YamlMapping entry) {
        return entry.keys().contains("allow_groups")
                ? Set.copyOf(entry.list("allow_groups", ".+", "groups such as [netops]"))
                : null;
    }

    private static ConnectorConfig.ClickHouse clickHouse(YamlMapping entry) {
        if (!entry.keys().contains("tables") || entry.mapping("tables").keys().isEmpty()) {
            throw entry.error("a ClickHouse entry must list its tables, such as tables: {flows: {time_column: ts}}");
        }
        YamlMapping tables = entry.mapping("tables");
        Set<String> taken = new HashSet<>();
        List<ConnectorConfig.Table> listed = new ArrayList<>();
        for (String name : tables.keys()) {
            if (!taken.add(SqlNames.foldCase(name))) {
                throw tables.errorAt(name, "two tables' names differ only in case, which SQL ignores here");
            }
            YamlMapping table = tables.mapping(name);
            table.allowOnly(List.of("time_column", "columns"));
            listed.add(new ConnectorConfig.Table(
                    name,
                    table.text("time_column").orElse(null),
                    table.list("columns", ".+", "columns such as [ts, src, bytes]")));
            if (table.keys().contains("columns")
                    && listed.get(listed.size() - 1).columns().isEmpty()) {
                throw table.errorAt("columns", "columns is empty. Leave it out to include every column");
            }
        }
        return new ConnectorConfig.ClickHouse(
                entry.text("database").orElse(null), entry.text("user").orElse("default"), List.copyOf(listed));
    }

    /** Returns the largest UDP datagram to ask for, or null for TCP. The default fits in one Ethernet frame. */
    private static @Nullable Integer udpFrameBytes(YamlMapping entry) {
        if (entry.choice("return_transport", "tcp", "udp").equals("udp")) {
            return entry.integer("max_frame_bytes", 256, 65_507, 1472);
        }
        if (entry.keys().contains("max_frame_bytes")) {
            throw entry.errorAt("max_frame_bytes", "max_frame_bytes has no effect unless return_transport is udp");
        }
        return null;
    }

    private static URI url(YamlMapping entry, String text) {
        // The message does not repeat the URL, which may hold a password.
        SetupException invalidUrl = entry.errorAt(
                "url", "url must be like https://proxy.example.com:6986, with no user, password or query in it");
        try {
            URI url = new URI(text.replaceFirst("/+$", ""));
            boolean isValid = ("http".equals(url.getScheme()) || "https".equals(url.getScheme()))
                    && url.getHost() != null
                    && url.getPort() <= 65_535
                    && url.getUserInfo() == null
                    && url.getQuery() == null
                    && url.getFragment() == null;
            if (!isValid) {
                throw invalidUrl;
            }
            return url;
        } catch (URISyntaxException broken) {
            throw invalidUrl;
        }
    }

    private static void checkTls(YamlMapping entry, URI url) {
        for (String key : TLS_KEYS) {
            if (entry.keys().contains(key) && !url.getScheme().equals("https")) {
                throw entry.errorAt(key, key + " has no effect unless the url starts with https");
            }
        }
        boolean hasCertificate = entry.keys().contains("cert_file");
        if (hasCertificate != entry.keys().contains("key_file")) {
            throw entry.errorAt(hasCertificate ? "cert_file" : "key_file", "cert_file and key_file go together");
        }
    }
}
