package io.hdmcp.query;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.hdmcp.schema.Window;
import io.hdmcp.sql.GuardedQuery;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The log's one line for each query: who asked what of which Proxy, and what came of it. */
final class Audit {
    private static final Logger LOG = LoggerFactory.getLogger("io.hdmcp.audit");

    private Audit() {}

    /** As JSON in ASCII, so that nothing of a caller's can end the line or steer a terminal. */
    static void record(RunningQuery query, LoggedQuery.Kind kind, Statement statement, @Nullable Failure failure) {
        if (!LOG.isInfoEnabled()) {
            return;
        }
        Window window = query.timeline.window();
        ObjectNode line =
                Json.object().put("audit", kind.name().toLowerCase(Locale.ROOT)).put("query_id", query.id);
        line.setAll(query.errand.caller().identityJson());
        line.put("proxy", query.timeline.proxyName())
                .put("start_time", window == null ? null : window.start())
                .put("end_time", window == null ? null : window.end())
                .put(
                        "sql",
                        statement
                                .sql()
                                .substring(0, Math.min(statement.sql().length(), GuardedQuery.MAX_SQL_CHARACTERS)));
        if (statement.name() != null) {
            ObjectNode values = line.put("named_query", statement.name()).putObject("parameters");
            statement.values().forEach((name, value) -> values.put(name, value.text()));
        }
        line.put(
                        "outcome",
                        failure == null
                                ? "OK"
                                : failure instanceof FullScanQuestion
                                        ? "ASKED"
                                        : failure.code().name())
                .put("records", query.timeline.progress().records())
                .put("elapsed_ms", query.elapsedMillis());
        LOG.info("{}", Json.ascii(line));
    }
}
