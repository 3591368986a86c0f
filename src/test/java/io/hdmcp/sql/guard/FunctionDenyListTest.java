package io.hdmcp.sql.guard;

import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.model.error.ErrorCode;
import io.hdmcp.model.error.Failure;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class FunctionDenyListTest {
    /**
     * Impure functions that are safe to allow, because they depend only on the time, on randomness or on a name that is
     * the same for every caller.
     */
    private static final Set<String> REVIEWED = Set.of(
            "now",
            "today",
            "current_date",
            "get_current_time",
            "get_current_timestamp",
            "transaction_timestamp",
            "random",
            "uuid",
            "uuidv4",
            "uuidv7",
            "gen_random_uuid",
            "error",
            "vector_type",
            "current_database",
            "current_schema",
            "current_schemas",
            "in_search_path");

    /** After an upgrade of DuckDB, this names the new functions that could read more than their arguments. */
    @Test
    void everyFunctionThatIsNotPureIsDeniedOrReviewed() throws SQLException {
        List<String> allowed = new ArrayList<>();
        try (Connection duckdb = DriverManager.getConnection("jdbc:duckdb:");
                Statement statement = duckdb.createStatement();
                ResultSet names = statement.executeQuery("""
                        SELECT DISTINCT function_name FROM duckdb_functions()
                        WHERE function_type NOT IN ('table', 'table_macro', 'pragma')
                          AND (has_side_effects OR stability <> 'CONSISTENT'
                            OR regexp_matches(macro_definition, 'duckdb_|pragma_|sleep_ms|current_setting|query'))""")) {
            while (names.next()) {
                try {
                    FunctionDenyList.check(names.getString(1));
                    allowed.add(names.getString(1));
                } catch (Failure denied) {
                    assertThat(denied.code()).isEqualTo(ErrorCode.REFUSED);
                }
            }
        }
        assertThat(allowed).containsExactlyInAnyOrderElementsOf(REVIEWED);
    }
}
