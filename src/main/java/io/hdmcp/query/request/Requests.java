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

/**
 * The requests that the endpoints send to the coordinator. A null {@code connectorName} selects the caller's only
 * connector.
 */
public final class Requests {
    private Requests() {}

    /** A request that goes through admission control, and therefore takes a slot and has a deadline. */
    public interface AdmissionRequest {
        Caller caller();

        default int qos() {
            return FetchContext.DEFAULT_QOS;
        }
    }

    /** Whether a person has agreed to a full scan or can be asked to, for connectors that require consent. */
    public enum FullScanConsent {
        CANNOT_ASK,
        /**
         * If the connector requires consent, the query fails with {@link FullScanConsentRequired}. It may be repeated
         * with {@link #GIVEN} once the person has agreed.
         */
        CAN_ASK,
        /**
         * Like {@link #CAN_ASK}, but asks for every connector that allows full scans, because the caller is a person.
         */
        ALWAYS_ASK,
        GIVEN
    }

    /** A request to evaluate SQL, on either a new fetch or a cached one. */
    public sealed interface Query extends AdmissionRequest {
        CallerSql statement();

        RowSink rows();
    }

    /** Fetches a window and evaluates the SQL on it. */
    public record Execute(
            Caller caller,
            @Nullable String connectorName,
            CallerSql statement,
            WindowRequest window,
            int qos,
            FullScanConsent consent,
            RowSink rows)
            implements Query {
        /** Reads the window and the QoS from the arguments, so that every endpoint validates them the same way. */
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

    /** Explains how {@code query} would run. With {@code analyze}, runs it and reports what it did. */
    public record Explain(Execute query, boolean analyze) implements ToolQuery {}

    /** Runs {@code query} and converts its result with {@code render}, which runs on the coordinator's event loop. */
    public record Render(Query query, Function<QueryResult, ObjectNode> render) implements ToolQuery {}

    /**
     * Evaluates SQL on a cached fetch.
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

    /** Describes the datasets that can be queried. A null {@code connectorName} selects every connector. */
    public record Describe(
            Caller caller,
            @Nullable String connectorName,
            @Nullable String dataset) implements AdmissionRequest {
        public static final List<String> ARGUMENTS = List.of("proxy_name", "dataset");

        public static Describe from(Caller caller, Arguments arguments) {
            return new Describe(caller, arguments.text("proxy_name"), arguments.text("dataset"));
        }
    }

    /** Parses a statement and checks it with the guard, without running it. */
    public record Validate(Caller caller, CallerSql statement) implements AdmissionRequest {}

    /**
     * Fails unless the caller's pinned connector exists and the caller may use it. If the caller has a forwarded key,
     * the connector is asked to verify the key.
     */
    public record CheckAccess(Caller caller) implements AdmissionRequest {}

    /** Runs the doctor's checks. A null {@code connectorName} selects every connector. */
    public record Diagnose(Caller caller, @Nullable String connectorName) implements AdmissionRequest {}

    /**
     * Returns a query's status once the query has ended or {@code timeout} has passed. With {@code cancel}, cancels the
     * query first.
     */
    public record Status(Caller caller, String queryId, Duration timeout, boolean cancel) {}

    /** Returns the caller's export that has this file name. */
    public record Download(Caller caller, String fileName) {}

    /** Returns one query's full log entry, or a list of the caller's queries if {@code queryId} is null. */
    public record Log(Caller caller, @Nullable String queryId) {}
}
