package io.hdmcp.sql.guard;

import static io.hdmcp.model.error.ErrorCode.REFUSED;

import io.hdmcp.model.error.Failure;
import java.util.regex.Pattern;

/** The few scalar and aggregate functions that a query may not call. All other functions read only their arguments. */
final class FunctionDenyList {
    private static final Pattern DENIED = Pattern.compile(String.join(
            "|",
            // These functions read or change the engine's state, which other callers share.
            "current_(setting|query|query_id|connection_id|transaction_id)|txid_current|getvariable|setseed|stats",
            "nextval|currval|setval|write_log|parse_duckdb_log_message|get_block_size|format_type|index_key",
            "pg_(?!typeof$|size_pretty$).*|sleep_ms",
            // These functions take SQL as text, which the guard would not see.
            "json_serialize_(sql|plan)|json_deserialize_sql",
            // These functions trust their input to be in DuckDB's internal format, so a forged value could read other
            // memory.
            "__.*|to_aggregate_state|finalize|combine|combine_aggr|variant_bytes_to_variant",
            // These functions are internal helpers of the address macros.
            "hd_.*"));

    private FunctionDenyList() {}

    static void check(String function) {
        if (DENIED.matcher(function).matches()) {
            throw new Failure(
                    REFUSED,
                    "The function " + Failure.quote(function)
                            + " accesses the engine's internals, and no setting allows it. DuckDB's other functions are available.");
        }
    }
}
