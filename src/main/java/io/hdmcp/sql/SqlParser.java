package io.hdmcp.sql;

/** DuckDB's own view of a statement. Each call blocks, and none runs the statement. */
public interface SqlParser {

    /** The syntax tree, as {@code json_serialize_sql} gives it. */
    String parse(String sql);

    /** The SQL of a syntax tree. */
    String print(String tree);

    /** The statement bound to the tables that exist now and not optimised, as {@code json_serialize_plan} gives it. */
    String bind(String sql);
}
