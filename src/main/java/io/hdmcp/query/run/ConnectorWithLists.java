package io.hdmcp.query.run;

import static io.hdmcp.model.error.ErrorCode.BUSY;

import io.hdmcp.auth.Caller;
import io.hdmcp.connector.Catalog;
import io.hdmcp.connector.Connector;
import io.hdmcp.connector.DatasetExtent;
import io.hdmcp.connector.DoctorCheck;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Wraps a connector, and adds the lists that the caller may use to its catalog. If one of the connector's own datasets
 * has the name of a list, the dataset hides the list.
 */
record ConnectorWithLists(Connector own, Function<Caller, List<ConnectorRegistry.Registration>> listsFor)
        implements Connector {
    /** The prefix of the ids of a list's tables. No dataset id from a store begins with it. */
    private static final String LIST_MARK = "\t";

    /** Returns the list that a table belongs to, or empty if the table is not from a list that the caller may use. */
    private Optional<Connector> listOf(Dataset dataset, Caller caller) {
        return listsFor.apply(caller).stream()
                .filter(list -> dataset.id().equals(LIST_MARK + list.name()))
                .map(ConnectorRegistry.Registration::instance)
                .findFirst();
    }

    boolean mayUse(Dataset dataset, Caller caller) {
        return !dataset.id().startsWith(LIST_MARK) || listOf(dataset, caller).isPresent();
    }

    private <T> Future<T> withOwner(FetchContext context, Dataset dataset, Function<Connector, Future<T>> work) {
        return mayUse(dataset, context.caller())
                ? work.apply(listOf(dataset, context.caller()).orElse(own))
                : Future.failedFuture(new Failure(
                        BUSY, "The list " + Failure.quote(dataset.name()) + " has just changed. Try again."));
    }

    @Override
    public Future<Void> awaitDatasets(FetchContext context, Predicate<String> isWanted) {
        return Future.all(Stream.concat(
                                Stream.of(own),
                                listsFor.apply(context.caller()).stream().map(ConnectorRegistry.Registration::instance))
                        .map(connector -> connector.awaitDatasets(context, isWanted))
                        .toList())
                .mapEmpty();
    }

    @Override
    public Future<Catalog> catalog(FetchContext context) {
        Future<Catalog> all = own.catalog(context);
        for (ConnectorRegistry.Registration list : listsFor.apply(context.caller())) {
            // The list is read anonymously, because the files connector cannot verify a forwarded key and refuses it.
            // At this point the wrapped connector's store has already accepted the key.
            all = all.compose(known -> list.instance()
                    .catalog(context.withCaller(Caller.ANONYMOUS))
                    .map(more -> merge(known, more, list.name())));
        }
        return all;
    }

    private static Catalog merge(Catalog known, Catalog list, String name) {
        if (known.find(name).isPresent()
                || known.unusableReason(name).isPresent()
                || known.flowViews().stream().anyMatch(view -> view.isNamed(name))) {
            List<String> warning = List.of(
                    "The list " + Failure.quote(name) + " cannot be used here, because a dataset has the same name.");
            return known.plus(new Catalog(List.of(), Map.of(), warning, Map.of()));
        }
        UnaryOperator<List<Dataset>> marked = tables ->
                tables.stream().map(table -> table.withId(LIST_MARK + name)).toList();
        return known.plus(new Catalog(
                marked.apply(list.datasets()),
                list.unusable(),
                List.of(),
                list.notes(),
                marked.apply(list.unlisted()),
                List.of()));
    }

    @Override
    public Future<DatasetExtent> extent(FetchContext context, Dataset dataset) {
        return withOwner(context, dataset, owner -> owner.extent(context, dataset));
    }

    @Override
    public Future<Selection> select(FetchContext context, Dataset dataset, TimeWindow window) {
        return withOwner(context, dataset, owner -> owner.select(context, dataset, window));
    }

    @Override
    public Future<List<DoctorCheck>> diagnose(FetchContext context) {
        return own.diagnose(context);
    }

    @Override
    public void close() {
        own.close();
    }
}
