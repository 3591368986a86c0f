package io.hdmcp.query;

import io.hdmcp.access.Caller;
import io.hdmcp.engine.RowSink;
import io.hdmcp.source.Errand;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the doors ask of the coordinator. A null {@code proxyName} means the only Proxy there is. */
public final class Requests {
    private Requests() {}

    /** Fetch a window and answer from it. */
    public record Execute(
            Caller caller, @Nullable String proxyName, String sql, WindowRequest window, int qos, RowSink rows) {

        /** The same rules from every door. */
        public static Execute from(Caller caller, Arguments arguments, RowSink rows) {
            return new Execute(
                    caller,
                    arguments.text("proxy_name"),
                    arguments.requiredText("sql_query"),
                    WindowRequest.from(arguments),
                    (int) arguments
                            .integer("query_qos", 1, 255, "a whole number from 1 to 255")
                            .orElse(Errand.DEFAULT_QOS),
                    rows);
        }
    }

    /**
     * Answer from a held fetch.
     *
     * @param implicit whether the fetch is the session's latest and not one that the caller named
     */
    public record FollowUp(
            Caller caller, @Nullable String proxyName, String fetchId, boolean implicit, String sql, RowSink rows) {}

    /** Say what there is to query. Here a null {@code proxyName} means every Proxy. */
    public record Describe(
            Caller caller,
            @Nullable String proxyName,
            @Nullable String dataset) {
        public static final List<String> ARGUMENTS = List.of("proxy_name", "dataset");

        public static Describe from(Caller caller, Arguments arguments) {
            return new Describe(caller, arguments.text("proxy_name"), arguments.text("dataset"));
        }
    }
}
