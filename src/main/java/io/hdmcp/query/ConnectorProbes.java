package io.hdmcp.query;

import static io.hdmcp.model.error.ErrorCode.REFUSED;

import io.hdmcp.auth.Caller;
import io.hdmcp.config.AccessSettings;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.plan.TableResolver;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.run.ConnectorRegistry;
import io.hdmcp.query.run.RunningQuery;
import io.vertx.core.Future;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks connectors for their schema on nobody's query: to judge a forwarded key, and for the operator's log. */
final class ConnectorProbes {
    private static final Logger LOG = LoggerFactory.getLogger(ConnectorProbes.class);
    private static final long KEY_WARNING_INTERVAL_SECONDS = 10;
    private static final Duration KEY_CHECK_TIMEOUT = Duration.ofSeconds(10);

    private final boolean forwardsKeys;
    private long nextKeyWarning;

    ConnectorProbes(AccessSettings access) {
        this.forwardsKeys = access.auth() instanceof AccessSettings.ForwardKey;
    }

    Future<Void> checkForwardedKey(RunningQuery query, ConnectorRegistry.Registration connector) {
        Caller caller = query.context.caller();
        if (caller.key() == null) {
            return Future.succeededFuture();
        }
        // With no time left to retry in, or a bad key could multiply the load on a connector that is shedding it.
        return query.callWithTimeout(
                        connector,
                        KEY_CHECK_TIMEOUT,
                        context -> connector
                                .instance()
                                .catalog(context.withTimeout(Duration.ZERO, context.cancellation())))
                .onFailure(cause -> {
                    if (Failure.from(cause).code() != REFUSED && query.now >= nextKeyWarning) {
                        nextKeyWarning = query.now + KEY_WARNING_INTERVAL_SECONDS;
                        LOG.warn("A forwarded key could not be checked: {}", cause.getMessage());
                    }
                })
                .mapEmpty();
    }

    /** Nothing waits for it, and every later call asks the connector afresh. */
    void logCatalog(RunningQuery probe, ConnectorRegistry.Registration connector) {
        probe.enterPhase(QueryPhase.PLANNING, "waiting for the schema");
        probe.run(started -> connector.instance().catalog(probe.context))
                .onFailure(cause -> {
                    // Under forward we need no credential of our own.
                    if (!(forwardsKeys && Failure.from(cause).code() == REFUSED)) {
                        LOG.warn("Proxy '{}' is not usable yet: {}", connector.name(), cause.getMessage());
                    }
                })
                .onSuccess(catalog -> {
                    LOG.info(
                            "Proxy '{}' has datasets: {}",
                            connector.name(),
                            TableResolver.commaSeparated(catalog.names()));
                    catalog.warnings().forEach(warning -> LOG.warn("Proxy '{}': {}", connector.name(), warning));
                    catalog.unusable()
                            .forEach((name, reason) -> LOG.warn(
                                    "Dataset '{}' of Proxy '{}' cannot be used: {}", name, connector.name(), reason));
                });
    }
}
