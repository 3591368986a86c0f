package io.hdmcp.connector.clickhouse;

import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.model.error.ErrorCode.UPSTREAM;

import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.connector.Catalog;
import io.hdmcp.connector.Connector;
import io.hdmcp.connector.DatasetExtent;
import io.hdmcp.connector.DoctorCheck;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.connector.http.ConnectorHttpClient;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * The connector for a ClickHouse server. The caller's SQL is never sent to the server. Only the query's window, filter,
 * columns and grouping are.
 */
public final class ClickHouseConnector implements Connector {
    private static final long MAX_UNIX_SECONDS = 253_402_300_799L;

    private final Vertx vertx;
    private final ConnectorConfig config;
    private final ConnectorConfig.ClickHouse settings;
    private final ConnectorHttpClient http;

    /** Lets each query read the settings and columns only once. An entry is garbage-collected with its query. */
    private final Map<FetchContext, ClickHouseCatalog> catalogs = new WeakHashMap<>();

    public ClickHouseConnector(Vertx vertx, ConnectorConfig config, ConnectorConfig.ClickHouse settings) {
        this.vertx = vertx;
        this.config = config;
        this.settings = settings;
        this.http = new ConnectorHttpClient(vertx, config);
    }

    private ClickHouseClient newClient(FetchContext context) {
        return new ClickHouseClient(
                vertx,
                http,
                context,
                settings.database() == null ? Map.of() : Map.of("database", settings.database()),
                Map.of());
    }

    private <T> Future<T> withCatalog(
            FetchContext context, BiFunction<ClickHouseClient, ClickHouseCatalog, Future<T>> work) {
        ClickHouseCatalog known = catalogs.get(context);
        Future<ClickHouseCatalog> catalog = known != null
                ? Future.succeededFuture(known)
                : SettingsProfile.read(newClient(context))
                        .compose(profile -> ClickHouseCatalog.read(
                                newClient(context).withSettings(profile.settings()),
                                profile,
                                settings.tables(),
                                config.addressColumns()))
                        .onSuccess(read -> catalogs.put(context, read));
        return catalog.compose(tables ->
                work.apply(newClient(context).withSettings(tables.profile().settings()), tables));
    }

    @Override
    public Future<Catalog> catalog(FetchContext context) {
        return withCatalog(context, (clickHouse, tables) -> Future.succeededFuture(tables.catalog()));
    }

    @Override
    public Future<DatasetExtent> extent(FetchContext context, Dataset dataset) {
        return withCatalog(context, (clickHouse, tables) -> {
            ClickHouseTable table = tables.of(dataset);
            Field time = dataset.timeField();
            String span = time == null
                    ? ""
                    : ", toInt64(min(%1$s)), toInt64(max(%1$s))".formatted(SqlQuoting.identifier(time.name()));
            return clickHouse
                    .queryRows(
                            "SELECT count()" + span + " FROM "
                                    + SqlQuoting.identifier(table.dataset().name()),
                            "its time range")
                    .map(rows -> {
                        long records = rows.at("/0/0").asLong();
                        if (rows.at("/0/2").asLong() > MAX_UNIX_SECONDS) {
                            throw new Failure(
                                    UPSTREAM,
                                    "The time_column of " + Failure.quote(dataset.name())
                                            + " is not in Unix seconds. Have the operator set time_column to another column.");
                        }
                        return new DatasetExtent(
                                records,
                                time == null || records == 0
                                        ? null
                                        : new TimeWindow(
                                                rows.at("/0/1").asLong(),
                                                rows.at("/0/2").asLong() + 1));
                    });
        });
    }

    @Override
    public Future<Selection> select(FetchContext context, Dataset dataset, TimeWindow window) {
        if (window.includesEarlierRecordsOf(dataset)
                && config.fullScan() != ConnectorConfig.FullScanPolicy.ACKNOWLEDGE) {
            return Future.failedFuture(
                    new Failure(
                            REFUSED,
                            "window_by: active reads the end time of every earlier row, which is a full scan, and Proxy '"
                                    + config.name()
                                    + "' does not allow full scans (full_scan in proxies.yaml). Pass window_by: start, with an earlier start_time."));
        }
        return withCatalog(
                        context,
                        (clickHouse, tables) -> RowSelection.of(
                                new TableWindow(clickHouse, tables.profile(), tables.of(dataset), window)))
                // A time column in milliseconds would match no window, and the table would wrongly look empty. So an
                // empty result is checked with extent(), which fails for such a column.
                .compose(selection -> selection.estimate().records() == 0
                                && dataset.timeField() != null
                                && !dataset.timeField().isTimestamp()
                        ? extent(context, dataset).map(selection)
                        : Future.succeededFuture(selection));
    }

    @Override
    public Future<List<DoctorCheck>> diagnose(FetchContext context) {
        return http.diagnose(context, "/?query=SELECT%201")
                .compose(checks -> DoctorCheck.allPass(checks)
                        ? newClient(context)
                                .checkKill()
                                .map(kill -> Stream.concat(checks.stream(), Stream.of(kill))
                                        .toList())
                        : Future.succeededFuture(checks));
    }

    @Override
    public void close() {
        http.close();
    }
}
