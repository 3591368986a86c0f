package io.hdmcp.config;

import io.hdmcp.model.View;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code proxies.yaml}.
 *
 * @param secretFile the file that holds the token, or ClickHouse's password
 * @param allowGroups the groups of which a caller needs at least one, or null if every caller may use the connector
 * @param udpFrameBytes the largest datagram to ask for, or null if records return over TCP
 * @param embeddedToken the token of an instance inside this process, which has no token file; otherwise null
 * @param clickHouse the ClickHouse settings, or null for any other type of entry
 * @param fileDatasets the datasets of an entry of type files
 * @param views the views that the operator defined for this entry
 */
public record ConnectorConfig(
        String name,
        URI url,
        @Nullable Path secretFile,
        @Nullable Path caFile,
        @Nullable Path certFile,
        @Nullable Path keyFile,
        FullScanPolicy fullScan,
        List<String> addressColumns,
        @Nullable Set<String> allowGroups,
        @Nullable Integer udpFrameBytes,
        @Nullable String embeddedToken,
        @Nullable ClickHouse clickHouse,
        List<FileDataset> fileDatasets,
        List<View> views) {
    public static final String NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9_.-]{0,63}";

    /** What to do with a query that has no start time. */
    public enum FullScanPolicy {
        ACKNOWLEDGE,
        ASK,
        REFUSE
    }

    /** The settings of a ClickHouse entry. A null {@code database} selects the user's default database. */
    public record ClickHouse(@Nullable String database, String user, List<Table> tables) {}

    /**
     * A ClickHouse table. An empty {@code columns} selects all columns. If {@code timeColumn} is null, every window
     * includes the whole table.
     */
    public record Table(String name, @Nullable String timeColumn, List<String> columns) {}

    /**
     * A dataset of files. {@code columns} maps each column's name, folded with
     * {@link io.hdmcp.model.SqlNames#foldCase}, to its description.
     */
    public record FileDataset(
            String name,
            Path path,
            ReadOptions options,
            String description,
            Map<String, String> columns,
            boolean isFromCommandLine) {}

    public static ConnectorConfig embedded(String name, URI url, String token) {
        return new ConnectorConfig(
                name,
                url,
                null,
                null,
                null,
                null,
                FullScanPolicy.ACKNOWLEDGE,
                List.of(),
                null,
                null,
                token,
                null,
                List.of(),
                List.of());
    }

    /** Returns the connector for the files of {@code --data}. */
    public static ConnectorConfig files(String name) {
        return files(name, FullScanPolicy.ACKNOWLEDGE, null, List.of(), List.of());
    }

    /** Returns the configuration of a list, which is a files connector with one dataset that has no time column. */
    public static ConnectorConfig list(
            String name,
            Path path,
            ReadOptions options,
            String description,
            @Nullable Set<String> allowGroups,
            boolean isFromCommandLine) {
        FileDataset list = new FileDataset(
                name,
                path,
                options.withoutTimeColumn(),
                (description + " A list that SQL on any Proxy can join.").strip(),
                Map.of(),
                isFromCommandLine);
        return files(name, FullScanPolicy.ACKNOWLEDGE, allowGroups, List.of(list), List.of());
    }

    static ConnectorConfig files(
            String name,
            FullScanPolicy fullScan,
            @Nullable Set<String> allowGroups,
            List<FileDataset> datasets,
            List<View> views) {
        return new ConnectorConfig(
                name,
                URI.create("file:/"),
                null,
                null,
                null,
                null,
                fullScan,
                List.of(),
                allowGroups,
                null,
                null,
                null,
                datasets,
                views);
    }

    public String type() {
        if (isFiles()) {
            return "files";
        }
        return clickHouse == null ? "hd" : "clickhouse";
    }

    public boolean isFiles() {
        return "file".equals(url.getScheme());
    }

    public boolean isEmbedded() {
        return embeddedToken != null;
    }

    /** Leaves out the token. */
    @Override
    public String toString() {
        return name + " at " + url;
    }
}
