package io.hdmcp.query.request;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.query.fetch.FullScanConsentRequired;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the endpoints ask of the coordinator. A null {@code connectorName} means the only connector there is. */
public final class Requests {
    private Requests() {}

    /** One that is admitted, and so takes a slot and a deadline. */
    public interface AdmissionRequest {
        Caller caller();

        default int qos() {
            return FetchContext.DEFAULT_QOS;
        }
    }

    /** A person's agreement to a full scan, for a connector that wants it. */
    public enum FullScanConsent {
        CANNOT_ASK,
        /** The query fails with a {@link FullScanConsentRequired}, and may be made again once that has a yes. */
        CAN_ASK,
        /** The same, for any connector that allows a full scan at all, as the caller is a person. */
        ALWAYS_ASK,
        GIVEN
    }

    /** SQL to be answered, from a new fetch or a held one. */
    public sealed interface Query extends AdmissionRequest {
        CallerSql statement();

        RowSink rows();
    }

    /** Fetch a window and answer from it. */
    public record Execute(
            Caller caller,
            @Nullable String connectorName,
            CallerSql statement,
            WindowRequest window,
            int qos,
            FullScanConsent consent,
            RowSink rows)
            implements Query {
        /** The same rules from every endpoint. */
        public static Execute from(
                Caller caller,
                @Nullable String connectorName,
                CallerSql statement,
                Arguments arguments,
                FullScanConsent consent,
                RowSink rows) {
            return new Execute(
                    caller,
                    connectorName,
                    statement,
                    WindowRequest.from(arguments),
                    (int) arguments
                            .integer("query_qos", 1, 255, "a whole number from 1 to 255")
                            .orElse(FetchContext.DEFAULT_QOS),
                    consent,
                    rows);
        }
    }

    /** A query whose answer is a tool's result, and so can be kept if the query goes on in the background. */
    public sealed interface ToolQuery extends AdmissionRequest {
        Query query();

        @Override
        default Caller caller() {
            return query().caller();
        }

        @Override
        default int qos() {
            return query().qos();
        }
    }

    /** Say what {@code query} would do, or with {@code analyze}, what it did. */
    public record Explain(Execute query, boolean analyze) implements ToolQuery {}

    /** Answer {@code query} with what {@code render} makes of its result. That runs on the coordinator's event loop. */
    public record Render(Query query, Function<QueryResult, ObjectNode> render) implements ToolQuery {}

    /**
     * Answer from a held fetch.
     *
     * @param usesLatestFetch whether the fetch is the session's latest and not one that the caller named
     */
    public record FollowUp(
            Caller caller,
            @Nullable String connectorName,
            String fetchId,
            boolean usesLatestFetch,
            CallerSql statement,
            RowSink rows)
            implements Query {}

    /** Say what there is to query. Here a null {@code connectorName} means every connector. */
    public record Describe(
            Caller caller,
            @Nullable String connectorName,
            @Nullable String dataset) implements AdmissionRequest {
        public static final List<String> ARGUMENTS = List.of("proxy_name", "dataset");

        public static Describe from(Caller caller, Arguments arguments) {
            return new Describe(caller, arguments.text("proxy_name"), arguments.text("dataset"));
        }
    }

    /** Parse and guard a statement, and no more. */
    public record Validate(Caller caller, CallerSql statement) implements AdmissionRequest {}

    /** Fail unless the caller's pinned connector exists and admits them. If they have a key, the connector is asked. */
    public record CheckAccess(Caller caller) implements AdmissionRequest {}

    /** Run the doctor's checks. Here too a null {@code connectorName} means every connector. */
    public record Diagnose(Caller caller, @Nullable String connectorName) implements AdmissionRequest {}

    /** Give a query's status once it has ended or {@code timeout} has; with {@code cancel}, stop it first. */
    public record Status(Caller caller, String queryId, Duration timeout, boolean cancel) {}

    /** Give the caller's export of that name. */
    public record Download(Caller caller, String fileName) {}

    /** Give one query's whole record, or with no id, a list of the caller's. */
    public record Log(Caller caller, @Nullable String queryId) {}
}
