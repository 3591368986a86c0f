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

/**
 * Requests a connector's catalog outside any SQL query, either to check a forwarded key or to log the connector's
 * datasets for the operator.
 */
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
        // The zero timeout disables retries, so that a bad key cannot multiply the load on an overloaded connector.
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

    /**
     * Logs the connector's datasets, or why it is unusable. Nothing waits for this probe, and its result is not cached.
     */
    void logCatalog(RunningQuery probe, ConnectorRegistry.Registration connector) {
        probe.enterPhase(QueryPhase.PLANNING, "waiting for the schema");
        probe.run(started -> connector.instance().catalog(probe.context))
                .onFailure(cause -> {
                    // With HD_MCP_AUTH=forward the service needs no credential of its own, so a refusal is expected.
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
