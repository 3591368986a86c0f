package io.hdmcp.clickhouse;

import static io.hdmcp.failure.Code.UPSTREAM;

import io.hdmcp.config.ProxyConfig;
import io.hdmcp.failure.Check;
import io.hdmcp.failure.Failure;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Field;
import io.hdmcp.schema.Window;
import io.hdmcp.source.Catalog;
import io.hdmcp.source.Errand;
import io.hdmcp.source.Extent;
import io.hdmcp.source.Source;
import io.hdmcp.upstream.StoreClient;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/** A ClickHouse server as a source. The caller's SQL never goes there: only its window and its filter do. */
public final class ClickHouseSource implements Source {
    private static final long MAX_UNIX_SECONDS = 253_402_300_799L;

    private final Vertx vertx;
    private final ProxyConfig config;
    private final ProxyConfig.ClickHouse settings;
    private final StoreClient http;

    public ClickHouseSource(Vertx vertx, ProxyConfig config, ProxyConfig.ClickHouse settings) {
        this.vertx = vertx;
        this.config = config;
        this.settings = settings;
        this.http = new StoreClient(vertx, config);
    }

    private Server newClient(Errand context) {
        return new Server(
                vertx,
                http,
                context,
                settings.database() == null ? Map.of() : Map.of("database", settings.database()),
                "");
    }

    private <T> Future<T> withCatalog(Errand context, BiFunction<Server, Tables, Future<T>> work) {
        return Profile.of(newClient(context)).compose(profile -> {
            Server clickHouse = newClient(context).withSettings(profile.settings());
            return Tables.read(clickHouse, profile, settings.tables(), config.addressColumns())
                    .compose(tables -> work.apply(clickHouse, tables));
        });
    }

    @Override
    public Future<Catalog> catalog(Errand context) {
        return withCatalog(context, (clickHouse, tables) -> Future.succeededFuture(tables.catalog()));
    }

    @Override
    public Future<Extent> extent(Errand context, Dataset dataset) {
        return withCatalog(context, (clickHouse, tables) -> {
            Table table = tables.of(dataset);
            Field time = dataset.timeField();
            String span = time == null
                    ? ""
                    : ", toInt64(min(%1$s)), toInt64(max(%1$s))".formatted(Sql.identifier(time.name()));
            return clickHouse
                    .queryRows(
                            "SELECT count()" + span + " FROM "
                                    + Sql.identifier(table.dataset().name()),
                            "its time range")
                    .map(rows -> {
                        long records = rows.at("/0/0").asLong();
                        if (rows.at("/0/2").asLong() > MAX_UNIX_SECONDS) {
                            throw new Failure(
                                    UPSTREAM,
                                    "The time_column of " + Failure.quote(dataset.name())
                                            + " is not in Unix seconds. Have the operator name another.");
                        }
                        return new Extent(
                                records,
                                time == null || records == 0
                                        ? null
                                        : new Window(
                                                rows.at("/0/1").asLong(),
                                                rows.at("/0/2").asLong() + 1));
                    });
        });
    }

    @Override
    public Future<Selection> select(Errand context, Dataset dataset, Window window) {
        return withCatalog(context, (clickHouse, tables) -> RowSelection.of(clickHouse, tables.of(dataset), window))
                // Milliseconds would lie in no window, which must not pass for there being no rows.
                .compose(selection -> selection.estimate().records() == 0
                                && dataset.timeField() != null
                                && !dataset.timeField().isTimestamp()
                        ? extent(context, dataset).map(selection)
                        : Future.succeededFuture(selection));
    }

    @Override
    public Future<List<Check>> diagnose(Errand context) {
        return http.diagnose(context, "/?query=SELECT%201");
    }

    @Override
    public void close() {
        http.close();
    }
}
