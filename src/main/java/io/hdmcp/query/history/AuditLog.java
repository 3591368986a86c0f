package io.hdmcp.query.history;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.auth.TraceContext;
import io.hdmcp.model.Json;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.ErrorCode;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.fetch.FullScanConsentRequired;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.runtime.Metrics;
import io.hdmcp.sql.parse.SqlPreprocessor;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records each query in the metrics and in one log line: who ran what on which connector, and with what outcome. */
public final class AuditLog {
    private static final Logger LOG = LoggerFactory.getLogger("io.hdmcp.audit");

    private AuditLog() {}

    /**
     * Registers every counter at zero, because a rate misses the first event of a counter that did not exist before.
     */
    public static void registerCounters(Metrics metrics) {
        for (LoggedQuery.Kind kind : LoggedQuery.Kind.values()) {
            Stream.concat(Stream.of("OK"), Arrays.stream(ErrorCode.values()).map(ErrorCode::name))
                    .forEach(outcome -> metrics.queries(kind.label(), outcome));
        }
    }

    /**
     * Counts the query and logs its audit line. The line is ASCII-only JSON, so that a caller's text cannot inject a
     * line break or a terminal escape sequence.
     */
    public static void record(
            RunningQuery query,
            LoggedQuery.Kind kind,
            @Nullable CallerSql statement,
            @Nullable Failure failure,
            Metrics metrics) {
        String outcome = failure == null
                ? "OK"
                : failure instanceof FullScanConsentRequired
                        ? "ASKED"
                        : failure.code().name();
        metrics.queries(kind.label(), outcome).increment();
        query.timeline.forEachPhase((phase, millis) -> metrics.recordPhase(phase.label(), millis));
        if (!LOG.isInfoEnabled()) {
            return;
        }
        TimeWindow window = query.timeline.window();
        ObjectNode line = Json.object().put("audit", kind.label()).put("query_id", query.id);
        line.setAll(query.context.caller().identityJson());
        line.put("proxy", query.timeline.connectorName())
                .put("start_time", window == null ? null : window.start())
                .put("end_time", window == null ? null : window.end());
        if (statement != null) {
            line.put(
                    "sql",
                    statement
                            .sql()
                            .substring(0, Math.min(statement.sql().length(), SqlPreprocessor.MAX_SQL_CHARACTERS)));
        }
        if (statement != null && statement.name() != null) {
            ObjectNode values = line.put("named_query", statement.name()).putObject("parameters");
            statement.values().forEach((name, value) -> values.put(name, value.text()));
        }
        TraceContext trace = query.context.caller().trace();
        if (trace != null) {
            line.put("trace_id", trace.traceId());
        }
        line.put("outcome", outcome)
                .put("records", query.timeline.progress().records())
                .put("elapsed_ms", query.elapsedMillis());
        LOG.info("{}", Json.toAsciiString(line.setAll(query.auditDetails)));
    }

    /** Logs a download. {@code queryId} identifies the export, and is null if the caller has no export of that name. */
    public static void recordDownload(Caller caller, @Nullable String queryId) {
        ObjectNode line = Json.object().put("audit", "download").put("query_id", queryId);
        line.setAll(caller.identityJson());
        LOG.info("{}", Json.toAsciiString(line.put("outcome", queryId == null ? "NO_FETCH" : "OK")));
    }
}
