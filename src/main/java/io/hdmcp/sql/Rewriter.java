package io.hdmcp.sql;

import static io.hdmcp.failure.Code.INVALID_SQL;
import static io.hdmcp.sql.SyntaxTree.isClass;
import static io.hdmcp.sql.SyntaxTree.location;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.failure.Failure;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Names;
import io.hdmcp.schema.SqlType;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Changes the few nodes that the engine would misread. Whatever it misses is refused by {@link CastCheck}.
 *
 * <p>An expression that is written twice, as in SELECT and GROUP BY, is bound once, so the plan lacks the other copy.
 * That twin must be changed alike, or the two would no longer match.
 */
final class Rewriter {
    private static final String SELECT = "SELECT ";
    private static final Set<String> VALUE_EXPRESSIONS = Set.of("BETWEEN", "CASE", "CAST", "COMPARISON", "OPERATOR");

    private final BoundPlan plan;
    private final AddressLiterals literals;
    private final SqlParser parser;
    private final Set<JsonNode> printedShapes = new HashSet<>();
    private final Map<String, SyntaxTree> templates = new HashMap<>();

    Rewriter(BoundPlan plan, List<Dataset> datasets, SqlParser parser) {
        this.plan = plan;
        this.literals = new AddressLiterals(datasets);
        this.parser = parser;
    }

    /** Nothing if the statement can run as written. */
    Optional<SyntaxTree> rewrite(SyntaxTree original) {
        SyntaxTree.forEachObject(original.root(), node -> {
            if (isCastToText(node) && plan.printsAddressAt(location(node))) {
                printedShapes.add(SyntaxTree.shape(node));
            }
        });
        SyntaxTree copy = original.copy();
        return rewrite(copy.root(), original.root(), MissingNode.getInstance()) ? Optional.of(copy) : Optional.empty();
    }

    /** Changes {@code node}, which is a copy of {@code original}, and tells whether anything in it changed. */
    private boolean rewrite(JsonNode node, JsonNode original, JsonNode enclosingExpression) {
        JsonNode enclosing = original.has("class") ? original : enclosingExpression;
        boolean changed = false;
        for (int i = 0; node.isArray() && i < node.size(); i++) {
            changed |= rewrite(node.get(i), original.get(i), enclosing);
        }
        for (Map.Entry<String, JsonNode> part : node.properties()) {
            changed |= rewrite(part.getValue(), original.get(part.getKey()), enclosing);
        }
        if (changed && node.has("select_list")) {
            keepColumnNames(node.get("select_list"), original.get("select_list"));
        }
        return (node instanceof ObjectNode object && rewriteNode(object, original, enclosingExpression)) || changed;
    }

    private boolean rewriteNode(ObjectNode node, JsonNode original, JsonNode enclosingExpression) {
        Optional<String> literal = SyntaxTree.stringConstant(node);
        if (literal.isPresent()) {
            return Zones.isZoned(literal.get())
                    ? rewriteZonedTime(node, literal.get(), enclosingExpression)
                    : rewriteAddress(node, literal.get(), enclosingExpression);
        }
        if (isCastToText(node) && printsAddress(original)) {
            wrap(node, node.get("child"), AddressFunctions.TEXT + "(0)", "/arguments/0/expression");
            return true;
        }
        if (isClass(node, "CAST")) {
            return Zones.routeCast(node);
        }
        if (node.path("from_table").path("show_type").asText().equals("DESCRIBE")) {
            nameAddressType(node);
            return true;
        }
        return false;
    }

    private boolean rewriteAddress(ObjectNode literal, String text, JsonNode enclosingExpression) {
        Optional<String> spelled =
                literals.translate(text, typesOf(literal, text, enclosingExpression), enclosingExpression);
        spelled.ifPresent(newText -> literal.withObjectProperty("literal").put("text", newText));
        return spelled.isPresent();
    }

    private boolean rewriteZonedTime(ObjectNode literal, String text, JsonNode enclosingExpression) {
        // A written cast is routed by itself.
        if (isClass(enclosingExpression, "CAST")) {
            return false;
        }
        Set<String> types = typesOf(literal, text, enclosingExpression);
        if (types.isEmpty()) {
            // Used up in binding, as in a PIVOT's list, so there is no telling how it was read.
            throw new Failure(
                    INVALID_SQL, "The zone in " + Failure.quote(text) + " could be dropped here. " + Zones.ADVICE);
        }
        boolean isTime = types.stream().allMatch(Zones::isZoneless) && Zones.survivesAsTimestamptz(text);
        if (isTime) {
            wrap(literal, literal.deepCopy(), "0::TIMESTAMPTZ::TIMESTAMP", "/child/child");
        }
        return isTime;
    }

    private Set<String> typesOf(JsonNode literal, String text, JsonNode enclosingExpression) {
        Set<String> types = plan.typesOfLiteral(location(literal), text);
        // A function may use a literal up as it binds, so there an absent one need not be a twin.
        boolean isTwin = types.isEmpty()
                && VALUE_EXPRESSIONS.contains(enclosingExpression.path("class").asText());
        return isTwin ? plan.typesOfText(text) : types;
    }

    private boolean printsAddress(JsonNode cast) {
        return plan.hasTextCastAt(location(cast))
                ? plan.printsAddressAt(location(cast))
                : !printedShapes.isEmpty() && printedShapes.contains(SyntaxTree.shape(cast));
    }

    private static boolean isCastToText(JsonNode node) {
        String target = Names.key(node.path("type_expr").path("type_name").asText());
        return isClass(node, "CAST") && Set.of("varchar", "text", "string").contains(target);
    }

    /** Turns {@code node} into {@code expression}, with {@code operand} in place of the 0 at {@code zeroAt}. */
    private void wrap(ObjectNode node, JsonNode operand, String expression, String zeroAt) {
        ObjectNode wrapper = (ObjectNode) template(SELECT + expression).root().at("/select_list/0");
        wrapper.withObject(zeroAt)
                .removeAll()
                .<ObjectNode>setAll((ObjectNode) operand)
                .put("alias", "");
        wrapper.set("alias", node.get("alias"));
        node.removeAll().setAll(wrapper);
    }

    private void nameAddressType(ObjectNode describe) {
        ObjectNode renaming = template(
                        "SELECT * REPLACE (replace(column_type, '%s', '%s') AS column_type) FROM (FROM t)"
                                .formatted(SqlType.ADDRESS_CARRIER, SqlType.ADDRESS))
                .root();
        renaming.withObject("/from_table/subquery").set("node", describe.deepCopy());
        describe.removeAll().setAll(renaming);
    }

    /** A column with no alias is named after its text, so a changed one takes the old text as its alias. */
    private void keepColumnNames(JsonNode columns, JsonNode originals) {
        for (int i = 0; i < columns.size(); i++) {
            JsonNode original = originals.get(i);
            if (original.path("alias").asText().isEmpty() && !original.equals(columns.get(i)) && !expands(original)) {
                SyntaxTree alone = template(SELECT + "0");
                alone.root().putArray("select_list").add(original);
                ((ObjectNode) columns.get(i)).put("alias", alone.print(parser).substring(SELECT.length()));
            }
        }
    }

    /** Whether this stands for several columns, which are named after their sources. */
    private static boolean expands(JsonNode node) {
        return isClass(node, "STAR")
                || (!isClass(node, "SUBQUERY") && node.valueStream().anyMatch(Rewriter::expands));
    }

    /** Each is parsed once, since a statement can need one for each of thousands of nodes. */
    private SyntaxTree template(String sql) {
        return templates
                .computeIfAbsent(sql, first -> SyntaxTree.parse(sql, parser))
                .copy();
    }
}
