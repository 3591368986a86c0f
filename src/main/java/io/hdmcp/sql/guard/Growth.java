package io.hdmcp.sql.guard;

import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;
import static io.hdmcp.sql.parse.SyntaxTree.functionName;
import static io.hdmcp.sql.parse.SyntaxTree.isClass;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a statement that could build values or a plan large enough to take the process down. The engine's memory
 * limit sees neither, and it works on 2,048 rows at a time, so a value of 1 MB is 2 GB. This follows sizes through the
 * statement's scopes, and errs on the large side where a name could mean several columns.
 */
public final class Growth {
    /** All the text and lists that the expressions of one row build. */
    static final int MAX_BYTES = 512 * 1024;

    private static final int MAX_COPIES = 16;
    private static final int MAX_NODES = 100_000;
    private static final int MAX_TRIAL_ROUNDS = 8;

    /** The limit is on what a query makes of stored text, so that counts as short whatever its width. */
    private static final Size STORED = new Size(64, 0, 0, 1);

    private double builtBytes;
    private double nodes;

    /** {@code name} is empty where it is not known. */
    private record Column(String name, Size size) {}

    /** {@code ordered} is false where a star or a join may have moved the columns. */
    private record Relation(List<Column> columns, boolean ordered, double nodes) {
        List<Size> sizes() {
            return columns.stream().map(Column::size).toList();
        }

        Size sizeAt(int position) {
            return ordered && position < columns.size() ? columns.get(position).size() : Size.maxOf(sizes());
        }
    }

    /** What a name can mean at one place in the statement. */
    private static final class Scope {
        final @Nullable Scope outer;
        final Map<String, Relation> tables = new HashMap<>();
        final Map<String, Size> columns = new HashMap<>();

        /** All of FROM's columns together, which a star or a table's name stands for. */
        Size row = Size.NOTHING;

        Size widest = Size.SCALAR;
        boolean inLambda;

        Scope(@Nullable Scope outer) {
            this.outer = outer;
            if (outer != null) {
                row = outer.row;
                widest = outer.widest;
                inLambda = outer.inLambda;
            }
        }

        void add(Column column) {
            columns.merge(column.name(), column.size(), Size::max);
        }

        void add(Relation relation) {
            relation.columns().forEach(this::add);
            row = row.plus(Size.sumOf(relation.sizes()));
            widest = widest.max(Size.maxOf(relation.sizes()));
        }

        <T> Optional<T> find(Function<Scope, @Nullable T> lookUp) {
            for (Scope scope = this; scope != null; scope = scope.outer) {
                T found = lookUp.apply(scope);
                if (found != null) {
                    return Optional.of(found);
                }
            }
            return Optional.empty();
        }
    }

    private Growth() {}

    public static void check(SyntaxTree tree, List<Dataset> datasets) {
        Scope scope = new Scope(null);
        datasets.forEach(dataset -> scope.tables.put(
                SqlNames.foldCase(dataset.name()),
                new Relation(
                        dataset.fields().stream()
                                .map(field -> new Column(SqlNames.foldCase(field.name()), STORED))
                                .toList(),
                        true,
                        1)));
        new Growth().query(tree.root(), scope);
    }

    private Relation query(JsonNode node, Scope outer) {
        Scope scope = new Scope(outer);
        for (JsonNode cte : node.path("cte_map").path("map")) {
            double before = nodes;
            Relation defined = renamed(query(cte.at("/value/query_node"), scope), cte.at("/value/aliases"));
            // The engine may write a CTE out wherever it is used.
            scope.tables.put(
                    SqlNames.foldCase(cte.path("key").asText()),
                    new Relation(defined.columns(), defined.ordered(), nodes - before));
        }
        Relation result = switch (node.path("type").asText()) {
            case "SET_OPERATION_NODE" ->
                node.path("children")
                        .valueStream()
                        .map(child -> query(child, scope))
                        .reduce((left, right) -> united(
                                left, right, node.path("setop_type").asText().endsWith("BY_NAME")))
                        .orElseThrow();
            case "RECURSIVE_CTE_NODE" -> recursion(node, scope);
            default -> select(node, scope);
        };
        result.columns().forEach(scope::add);
        expressionsIn(node, scope, Set.of("cte_map", "children", "left", "right", "select_list", "from_table"));
        return result;
    }

    private Relation select(JsonNode node, Scope scope) {
        Relation from = from(node.path("from_table"), scope);
        scope.add(from);
        List<Column> columns = new ArrayList<>();
        boolean ordered = true;
        for (JsonNode item : node.path("select_list")) {
            if (isClass(item, "STAR")
                    && item.path("replace_list").isEmpty()
                    && item.path("rename_list").isEmpty()
                    && item.path("alias").asText().isEmpty()) {
                columns.addAll(from.columns());
                spend(0, from.columns().size());
            } else if (Rewriter.expandsToColumns(item)) {
                Size size = expression(item, scope);
                from.columns().forEach(source -> columns.add(new Column(source.name(), size)));
                columns.add(new Column("", size));
                spend(0, from.columns().size());
            } else {
                String alias = SqlNames.foldCase(item.path("alias").asText());
                columns.add(new Column(alias.isEmpty() ? SyntaxTree.columnName(item) : alias, expression(item, scope)));
                scope.add(columns.get(columns.size() - 1));
            }
            ordered &= !Rewriter.expandsToColumns(item);
        }
        return new Relation(columns, ordered, 1);
    }

    private Relation from(JsonNode source, Scope scope) {
        Relation relation = switch (source.path("type").asText()) {
            case "BASE_TABLE" -> table(source, scope);
            case "SUBQUERY" -> query(source.at("/subquery/node"), scope);
            case "SHOW_REF" ->
                new Relation(
                        List.of(new Column(
                                "",
                                Size.maxOf(query(source.path("query"), scope).sizes()))),
                        false,
                        1);
            case "JOIN" -> join(source, scope);
            case "PIVOT" -> {
                Scope inner = new Scope(scope);
                Relation pivoted = from(source.path("source"), scope);
                inner.add(pivoted);
                yield beside(pivoted, unnamed(expressionsIn(source, inner, Set.of("source"))));
            }
            // A table function streams its rows, so only its arguments count.
            case "TABLE_FUNCTION" ->
                unnamed(expressionsIn(source.path("function"), scope, Set.of()).stream()
                        .map(size -> size.withCopies(0))
                        .toList());
            default -> unnamed(expressionsIn(source, scope, Set.of()));
        };
        return renamed(relation, source.path("column_name_alias"));
    }

    private Relation table(JsonNode source, Scope scope) {
        Relation table = scope.find(each -> each.tables.get(
                        SqlNames.foldCase(source.path("table_name").asText())))
                .orElseGet(() -> unnamed(List.of()));
        spend(0, table.nodes());
        return table;
    }

    private Relation join(JsonNode join, Scope outer) {
        Scope scope = new Scope(outer);
        Relation left = from(join.path("left"), outer);
        scope.add(left);
        Relation right = from(join.path("right"), scope);
        scope.add(right);
        expressionsIn(join, scope, Set.of("left", "right"));
        return beside(left, right);
    }

    /** A column may grow by something each round, which the deadline bounds, but not by a multiple of itself. */
    private Relation recursion(JsonNode node, Scope scope) {
        Relation last = renamed(query(node.path("left"), scope), node.path("aliases"));
        Relation before = last;
        double bytesBefore = builtBytes;
        for (int round = 0; round <= Math.min(last.columns().size(), MAX_TRIAL_ROUNDS); round++) {
            builtBytes = bytesBefore;
            before = last;
            last = nextRound(node, scope, before);
        }
        List<Column> marked = new ArrayList<>();
        for (int i = 0; i < last.columns().size(); i++) {
            Size size = last.columns().get(i).size();
            marked.add(new Column(
                    last.columns().get(i).name(),
                    size.withCopies(size.bytes() > before.sizeAt(i).bytes() ? 1 : 0)));
        }
        if (Size.maxOf(nextRound(node, scope, new Relation(marked, last.ordered(), 1))
                                .sizes())
                        .copies()
                > 1) {
            throw tooLarge(
                    "A recursive query here could multiply the size of a value with each round",
                    "Add to it instead, as in path || '>' || dst");
        }
        return last;
    }

    private Relation nextRound(JsonNode recursion, Scope outer, Relation sofar) {
        Scope scope = new Scope(outer);
        List<Column> stored = sofar.columns().stream()
                .map(column -> new Column(column.name(), column.size().withNodes(1)))
                .toList();
        scope.tables.put(
                SqlNames.foldCase(recursion.path("cte_name").asText()), new Relation(stored, sofar.ordered(), 1));
        return united(sofar, query(recursion.path("right"), scope), false);
    }

    private static Relation united(Relation left, Relation right, boolean byName) {
        if (byName) {
            return beside(left, right);
        }
        Size widest = Size.maxOf(right.sizes());
        boolean aligned = left.ordered()
                && right.ordered()
                && left.columns().size() == right.columns().size();
        return new Relation(
                IntStream.range(0, left.columns().size())
                        .mapToObj(i -> new Column(
                                left.columns().get(i).name(),
                                left.columns().get(i).size().max(aligned ? right.sizeAt(i) : widest)))
                        .toList(),
                left.ordered(),
                1);
    }

    private static Relation beside(Relation left, Relation right) {
        return new Relation(
                Stream.concat(left.columns().stream(), right.columns().stream()).toList(), false, 1);
    }

    private static Relation unnamed(List<Size> sizes) {
        return new Relation(List.of(new Column("", Size.maxOf(sizes).max(Size.SCALAR))), false, 1);
    }

    private static Relation renamed(Relation relation, JsonNode names) {
        List<Column> columns = new ArrayList<>();
        for (JsonNode name : names) {
            columns.add(new Column(SqlNames.foldCase(name.asText()), relation.sizeAt(columns.size())));
        }
        relation.columns().stream().skip(relation.ordered() ? names.size() : 0).forEach(columns::add);
        return new Relation(columns, relation.ordered(), relation.nodes());
    }

    /** The sizes of the outermost expressions below {@code node}, but for those under the keys {@code skipped}. */
    private List<Size> expressionsIn(JsonNode node, Scope scope, Set<String> skipped) {
        List<Size> sizes = new ArrayList<>();
        Consumer<JsonNode> visit = child -> sizes.addAll(
                child.has("class") ? List.of(expression(child, scope)) : expressionsIn(child, scope, Set.of()));
        if (node.isArray()) {
            node.forEach(visit);
        }
        node.properties().stream()
                .filter(part -> part.getValue().isContainerNode() && !skipped.contains(part.getKey()))
                .map(Map.Entry::getValue)
                .forEach(visit);
        return sizes;
    }

    private Size expression(JsonNode node, Scope scope) {
        double before = nodes;
        spend(0, 1);
        Size size = switch (node.path("class").asText()) {
            case "CONSTANT" ->
                SyntaxTree.stringConstant(node)
                        .map(text -> Size.NOTHING.plusBytes(text.getBytes(UTF_8).length))
                        .orElse(Size.SCALAR);
            case "COLUMN_REF" -> spendNodes(column(node.path("column_names"), scope));
            case "STAR", "POSITIONAL_REFERENCE" ->
                spendNodes(scope.widest).max(Size.maxOf(expressionsIn(node, scope, Set.of())));
            case "SUBQUERY" -> {
                expressionsIn(node, scope, Set.of("subquery"));
                Size selected =
                        Size.maxOf(query(node.at("/subquery/node"), scope).sizes());
                yield node.path("subquery_type").asText().equals("SCALAR") ? selected : Size.SCALAR;
            }
            case "FUNCTION", "WINDOW" -> call(node, scope);
            default -> operator(node, Size.maxOf(expressionsIn(node, scope, Set.of("type_expr"))), scope);
        };
        // The engine writes these operands out more than once.
        if (CallSize.repeatsOperands(node)) {
            spend(0, 2 * (nodes - before));
        }
        if (size.copies() > MAX_COPIES) {
            throw tooLarge(
                    "The SQL makes many copies of a list or text that gathers rows",
                    "Work on the rows before gathering them");
        }
        return size.withNodes(nodes - before);
    }

    private static Size operator(JsonNode node, Size widestOperand, Scope scope) {
        String type = node.path("type").asText();
        if (type.matches("(COMPARE|CONJUNCTION|OPERATOR_NOT|OPERATOR_IS).*")) {
            return Size.SCALAR;
        }
        return switch (type) {
            case "OPERATOR_CAST" ->
                node.at("/type_expr/children").isEmpty()
                        ? widestOperand
                        : widestOperand.withItems(widestOperand.bytes());
            case "ARRAY_EXTRACT" -> scope.inLambda ? widestOperand.withCopies(0) : widestOperand;
            case "ARRAY_CONSTRUCTOR" ->
                widestOperand.withItems(1).times(2.0 * node.path("children").size());
            case "OPERATOR_UNPACK" -> widestOperand.max(scope.row);
            default -> widestOperand;
        };
    }

    /** Any part of {@code a.b.c} may be the column. One that is not known may be a whole row. */
    private static Size column(JsonNode parts, Scope scope) {
        return parts.valueStream()
                .flatMap(part -> scope.find(each -> each.columns.get(SqlNames.foldCase(part.asText()))).stream())
                .reduce(Size::max)
                .orElse(scope.row.max(scope.widest).withNodes(scope.widest.nodes()));
    }

    private Size call(JsonNode call, Scope scope) {
        expressionsIn(call, scope, Set.of("arguments"));
        List<JsonNode> written = SyntaxTree.arguments(call);
        List<Size> arguments = new ArrayList<>();
        if (call.at("/qualified_name/path").size() > 1) {
            // As in name.upper(), where the first argument looks like a schema.
            written = Stream.concat(Stream.of(call.path("qualified_name")), written.stream())
                    .toList();
        }
        FunctionAllowList.Kind kind = FunctionAllowList.kindOf(functionName(call));
        for (JsonNode argument : written) {
            boolean isLambda = isClass(argument, "LAMBDA") && !arguments.isEmpty();
            arguments.add(
                    isLambda
                            ? lambda(argument, kind, arguments.get(0), scope)
                            : argument.has("class")
                                    ? expression(argument, scope)
                                    : spendNodes(column(argument.path("path"), scope)));
        }
        Size size = CallSize.of(functionName(call), written, arguments, scope.inLambda);
        spend(kind == FunctionAllowList.Kind.FIXED ? 0 : size.bytes(), 0);
        return size;
    }

    private Size lambda(JsonNode lambda, FunctionAllowList.Kind kind, Size list, Scope outer) {
        Scope scope = new Scope(outer);
        scope.inLambda = kind != FunctionAllowList.Kind.REDUCES;
        List<JsonNode> parameters = lambda.path("lhs").findParents("column_names");
        for (int i = 0; i < parameters.size(); i++) {
            // A reduction's first parameter is what it has built so far.
            Size size = kind == FunctionAllowList.Kind.REDUCES && i == 0 ? new Size(0, 0, 1, 1) : list.element();
            // The same syntax reads JSON, as in doc -> 'key', where the name is a column after all.
            String name = SyntaxTree.columnName(parameters.get(i));
            scope.add(new Column(name, isClass(lambda.path("expr"), "CONSTANT") ? outer.widest : size));
        }
        return expression(lambda.path("expr"), scope);
    }

    private Size spendNodes(Size referenced) {
        spend(0, Math.max(0, referenced.nodes() - 1));
        return referenced;
    }

    private void spend(double moreBytes, double moreNodes) {
        builtBytes += moreBytes;
        nodes += moreNodes;
        if (!(builtBytes <= MAX_BYTES)) {
            throw tooLarge(
                    "The SQL could build more than " + MAX_BYTES / 1024 + " KB of text and lists for each row",
                    "Use smaller counts and fewer nested replacements, and FROM range(n) for a long series");
        }
        if (nodes > MAX_NODES) {
            throw tooLarge(
                    "With its aliases and CTEs written out, the SQL has more than " + MAX_NODES + " parts",
                    "Split it into several queries");
        }
    }

    static Failure tooLarge(String what, String advice) {
        return new Failure(TOO_LARGE, what + ", so it was refused. " + advice + ".");
    }
}
