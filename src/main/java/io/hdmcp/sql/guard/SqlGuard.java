package io.hdmcp.sql.guard;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.sql.parse.SyntaxTree.functionName;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.PivotPlaceholders;
import io.hdmcp.sql.parse.SyntaxTree;
import io.hdmcp.sql.rewrite.CatalogRewrite;
import io.hdmcp.sql.rewrite.TableArgumentRewrite;
import io.hdmcp.sql.rewrite.TimeWindowRewrite;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Checks every node of a statement against allow-lists, at every depth: a SELECT can hide a DELETE in a CTE, and a
 * table name can refer to a file. DuckDB's own restriction of file access is not enough, because it must leave the
 * spill folder readable.
 */
public final class SqlGuard {
    private static final Set<String> ALLOWED_NODES = setOfWords("""
            SELECT_NODE SET_OPERATION_NODE RECURSIVE_CTE_NODE
            BASE_TABLE SUBQUERY JOIN TABLE_FUNCTION EXPRESSION_LIST EMPTY PIVOT SHOW_REF
            ORDER_MODIFIER LIMIT_MODIFIER DISTINCT_MODIFIER ORDER_DEFAULT ASCENDING DESCENDING""");
    private static final Set<String> ALLOWED_EXPRESSIONS = setOfWords("""
            BETWEEN CASE CAST COLLATE COLUMN_REF COMPARISON CONJUNCTION CONSTANT FUNCTION LAMBDA OPERATOR
            POSITIONAL_REFERENCE STAR SUBQUERY TYPE WINDOW""");
    private static final Set<String> ALLOWED_TABLE_FUNCTIONS = setOfWords("""
            range generate_series unnest repeat repeat_row json_each json_tree
            pg_timezone_names icu_calendar_names duckdb_keywords pragma_collations pragma_version""");

    private static final Set<String> UUID_NAMES = Set.of("uuid", "guid");

    private final boolean allowsInternalSyntax;
    private final Set<String> internalFunctions;
    private final Map<String, String> tables = new LinkedHashMap<>();
    private BiConsumer<JsonNode, Predicate<String>> tableVisitor = (reference, isCte) -> {};
    private boolean readsCatalog;
    private boolean hasUnlistedPivot;

    /**
     * What a statement reads.
     *
     * @param tables the distinct table names that are not CTEs. The caller must verify that each is a dataset.
     * @param readsCatalog whether the statement has a reference for {@link CatalogRewrite} to replace
     * @param hasUnlistedPivot whether the statement has a PIVOT whose values depend on the records
     */
    public record References(List<String> tables, boolean readsCatalog, boolean hasUnlistedPivot)
            implements Serializable {
        public boolean readsOnly(List<String> names) {
            Set<String> allowed = names.stream().map(SqlNames::foldCase).collect(Collectors.toSet());
            return tables.stream().map(SqlNames::foldCase).allMatch(allowed::contains);
        }
    }

    private SqlGuard(boolean allowsInternalSyntax, Set<String> internalFunctions) {
        this.internalFunctions = internalFunctions;
        this.allowsInternalSyntax = allowsInternalSyntax;
    }

    public static SqlGuard forCallerSql() {
        return new SqlGuard(false, Set.of());
    }

    /**
     * Returns a guard that also allows the UUID type, which the rewrites insert, and refuses any remaining reference to
     * the catalog.
     */
    public static SqlGuard forRewrittenSql() {
        return new SqlGuard(true, Set.of());
    }

    /**
     * Like {@link #forRewrittenSql}, but also allows the internal functions that compute an average from groups and the
     * key of a join with prefixes.
     */
    public static SqlGuard forOptimizedSql() {
        return new SqlGuard(
                true, Set.of("finalize", "to_aggregate_state", "hd_piece", "hd_first_piece", "hd_last_piece"));
    }

    /**
     * Checks a caller's statement, and calls {@code visitor} for each reference to a table. The visitor's second
     * argument tests whether a case-folded name is a CTE in scope at that reference.
     */
    public static void forEachTable(SyntaxTree tree, BiConsumer<JsonNode, Predicate<String>> visitor) {
        SqlGuard guard = forCallerSql();
        guard.tableVisitor = visitor;
        guard.visit(tree.root(), Scope.EMPTY);
    }

    /** Checks a rewritten statement, which may read only the tables that the original did. */
    public void checkRewrite(SyntaxTree tree, List<String> originalTables) {
        if (!check(tree).readsOnly(originalTables)) {
            throw new IllegalStateException("A rewrite changed the tables that a statement reads");
        }
    }

    public References check(SyntaxTree tree) {
        visit(tree.root(), Scope.EMPTY);
        return new References(List.copyOf(tables.values()), readsCatalog, hasUnlistedPivot);
    }

    /**
     * The CTEs in scope. If a CTE were wrongly treated as in scope, its name would pass the guard unchecked, and DuckDB
     * could read it as a file name.
     */
    private record Scope(String name, @Nullable Scope outer) {
        static final Scope EMPTY = new Scope("", null);

        Scope with(JsonNode cteName) {
            return new Scope(SqlNames.foldCase(cteName.asText()), this);
        }

        boolean has(String key) {
            for (Scope scope = this; scope.outer() != null; scope = scope.outer()) {
                if (scope.name().equals(key)) {
                    return true;
                }
            }
            return false;
        }
    }

    private void visit(JsonNode node, Scope scope) {
        if (node.has("class")) {
            checkExpression(node);
        } else if (node.path("type").isTextual()) {
            visitStructure(node, scope);
            return;
        }
        node.forEach(child -> visit(child, scope));
    }

    private void visitStructure(JsonNode node, Scope outer) {
        String type = node.path("type").asText();
        if (!ALLOWED_NODES.contains(type)) {
            throw new Failure(
                    REFUSED,
                    "Only reading is allowed, and the SQL holds " + type.replaceFirst("(_QUERY)?_NODE$", "")
                            + ". No setting allows it; send a plain SELECT.");
        }
        Scope scope = outer;
        for (JsonNode cte : node.path("cte_map").path("map")) {
            visit(cte.path("value"), scope);
            scope = scope.with(cte.path("key"));
        }
        if (!allowsInternalSyntax && CatalogRewrite.isCatalog(node)) {
            // CatalogRewrite replaces the whole node, and the check of the rewritten SQL refuses any that is left.
            readsCatalog = true;
            return;
        } else if (type.equals("BASE_TABLE")) {
            checkTable(node, scope);
        } else if (type.equals("SHOW_REF")) {
            checkShow(node);
        } else if (type.equals("PIVOT")) {
            hasUnlistedPivot |= node.path("pivots").valueStream().anyMatch(PivotPlaceholders::isPlaceholder);
        }
        for (Map.Entry<String, JsonNode> part : node.properties()) {
            if (type.equals("TABLE_FUNCTION") && part.getKey().equals("function")) {
                visitTableFunction(part.getValue(), scope);
            } else if (type.equals("RECURSIVE_CTE_NODE") && part.getKey().equals("right")) {
                visit(part.getValue(), scope.with(node.path("cte_name")));
            } else if (!part.getKey().equals("cte_map")) {
                visit(part.getValue(), scope);
            }
        }
    }

    private void checkTable(JsonNode table, Scope scope) {
        String name = table.path("table_name").asText();
        if (table.path("qualified_name").path("path").size() != 1 || table.hasNonNull("at_clause")) {
            throw new Failure(
                    REFUSED,
                    "Only datasets can be read, each by its bare name, and " + Failure.quote(name)
                            + " is qualified. describe_hd and information_schema.columns list the datasets and their columns.");
        }
        if (!scope.has(SqlNames.foldCase(name))) {
            tables.putIfAbsent(SqlNames.foldCase(name), name);
            tableVisitor.accept(table, scope::has);
        }
    }

    private static void checkShow(JsonNode show) {
        boolean describesQuery =
                Set.of("DESCRIBE", "SUMMARY").contains(show.path("show_type").asText())
                        && show.hasNonNull("query")
                        && show.path("table_name").asText().isEmpty();
        if (!describesQuery) {
            throw new Failure(
                    REFUSED, "This kind of SHOW is not available. describe_hd lists the datasets and their columns.");
        }
    }

    private void visitTableFunction(JsonNode function, Scope scope) {
        if (functionName(function).equals("spread")) {
            throw TimeWindowRewrite.misusedSpread();
        }
        if (!ALLOWED_TABLE_FUNCTIONS.contains(functionName(function))
                && !TableArgumentRewrite.readsOwnCte(function, scope::has)) {
            throw new Failure(
                    REFUSED,
                    "The table function " + Failure.quote(functionName(function))
                            + " could read outside the fetch, and no setting allows it. FROM takes datasets, subqueries, VALUES, and functions such as range, unnest, json_tree and histogram.");
        }
        function.forEach(child -> visit(child, scope));
    }

    private void checkExpression(JsonNode expression) {
        String kind = expression.path("class").asText();
        if (!ALLOWED_EXPRESSIONS.contains(kind)) {
            throw new Failure(INVALID_SQL, "A " + kind + " is not supported here. Write each value into the SQL.");
        }
        if (expression.has("function_name") && !internalFunctions.contains(functionName(expression))) {
            FunctionDenyList.check(
                    expression.path("export_state").asBoolean() ? "to_aggregate_state" : functionName(expression));
        }
        if (!allowsInternalSyntax && UUID_NAMES.contains(SyntaxTree.typeName(expression))) {
            throw new Failure(
                    INVALID_SQL,
                    "There is no UUID type here. Compare UUIDs as text, and cast text to an address with ::INET.");
        }
        // DuckDB overwrites the last three digits of %n with the rest of the format, and ends the text with stray
        // bytes.
        if (functionName(expression).equals("strftime")
                && SyntaxTree.arguments(expression).stream()
                        .flatMap(argument -> SyntaxTree.stringConstant(argument).stream())
                        .anyMatch(format -> format.replace("%%", "__").matches("(?s).*%n.+"))) {
            throw new Failure(
                    INVALID_SQL, "In strftime, %n works only at the end of the format. Append the rest with ||.");
        }
    }

    private static Set<String> setOfWords(String text) {
        return Set.of(text.strip().split("\\s+"));
    }
}
