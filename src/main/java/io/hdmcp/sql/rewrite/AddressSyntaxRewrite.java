package io.hdmcp.sql.rewrite;

import static io.hdmcp.sql.parse.SyntaxTree.functionName;
import static io.hdmcp.sql.parse.SyntaxTree.isClass;
import static io.hdmcp.sql.parse.SyntaxTree.location;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.Prefix;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Applies the rewrites that need only the syntax, and no types: address casts and operators, the name of the address
 * type, UUID functions, and casts to TIMESTAMP.
 */
public final class AddressSyntaxRewrite implements Rewriter.Rule {
    private static final Set<String> ADDRESS_TYPES = Set.of("inet", "address");
    private static final Set<String> PREFIX_OPERATORS = Set.of("<<", ">>", "<<=", ">>=");

    private static final Set<String> ARITHMETIC = Set.of("+", "-", "&", "|", ">>", "//", "%");

    private static final Set<String> UUID_FUNCTIONS = Set.of("uuid", "uuidv4", "uuidv7", "gen_random_uuid");
    private static final String UUID_AS_TEXT =
            "regexp_replace(lpad(lower(hex(_0)), 32, '0'), '(.{8})(.{4})(.{4})(.{4})', '\\1-\\2-\\3-\\4-')";

    private final SqlParser parser;

    public AddressSyntaxRewrite(SqlParser parser) {
        this.parser = parser;
    }

    @Override
    public Optional<ObjectNode> replace(ObjectNode node, JsonNode enclosing) {
        if (isClass(node, "CAST")) {
            return cast(node, enclosing);
        }
        if (isClass(node, "FUNCTION")) {
            return call(node);
        }
        if (node.path("from_table").path("type").asText().equals("SHOW_REF")) {
            return Optional.of(SyntaxTemplate.query(
                    "SELECT * REPLACE (replace(column_type, 'UUID', 'ADDRESS') AS column_type) FROM (FROM t)",
                    parser,
                    node));
        }
        return Optional.empty();
    }

    private Optional<ObjectNode> cast(ObjectNode cast, JsonNode enclosing) {
        JsonNode operand = cast.get("child");
        String target = SyntaxTree.typeName(cast.get("type_expr"));
        // hd-mcp represents a prefix as text, so the cast is dropped.
        if (target.equals("cidr") || (target.equals("inet") && (isPrefix(operand) || isNetworkSide(cast, enclosing)))) {
            return Optional.of((ObjectNode) operand);
        }
        boolean namesAddress =
                SyntaxTree.renameTypes(cast.get("type_expr"), ADDRESS_TYPES, SqlType.ADDRESS_STORAGE_TYPE);
        return TimeZoneCasts.castThroughTimestamptz(cast) || namesAddress ? Optional.of(cast) : Optional.empty();
    }

    private static boolean isNetworkSide(JsonNode operand, JsonNode call) {
        String operator = functionName(call);
        List<JsonNode> sides = SyntaxTree.arguments(call);
        return operator.endsWith("=")
                && PREFIX_OPERATORS.contains(operator)
                && sides.size() == 2
                && location(sides.get(operator.equals("<<=") ? 1 : 0)) == location(operand);
    }

    private Optional<ObjectNode> call(ObjectNode call) {
        String function = functionName(call);
        JsonNode[] arguments = SyntaxTree.arguments(call).toArray(JsonNode[]::new);
        if (arguments.length == 2 && function.equals("<<") && isAddressOrPrefix(arguments[1])) {
            return Optional.of(SyntaxTemplate.expression("_0 <<= _1", parser, arguments));
        }
        if (arguments.length == 2
                && function.equals(">>")
                && isAddressOrPrefix(arguments[0])
                && !isNumber(arguments[1])) {
            return Optional.of(SyntaxTemplate.expression("_1 <<= _0", parser, arguments));
        }
        if (arguments.length == 2
                && ARITHMETIC.contains(function)
                && isNumber(arguments[1])
                && SyntaxTree.stringConstant(arguments[0])
                        .flatMap(Address::parse)
                        .isPresent()) {
            call.withObject("/arguments/0").set("expression", SyntaxTemplate.expression("_0::UUID", parser, arguments));
            return Optional.of(call);
        }
        // The parser turns addr IN ['10.0.0.0/8', ...] into a call of contains.
        if (arguments.length == 2
                && function.equals("contains")
                && functionName(arguments[0]).equals("list_value")
                && SyntaxTree.arguments(arguments[0]).stream().anyMatch(AddressSyntaxRewrite::isPrefix)) {
            return Optional.of(SyntaxTemplate.expression("0 IN (0)", parser)
                    .set("children", Json.array().add(arguments[1]).addAll(SyntaxTree.arguments(arguments[0]))));
        }
        if (function.equals("typeof")) {
            return Optional.of(SyntaxTemplate.expression("replace(_0, 'UUID', 'ADDRESS')", parser, call));
        }
        if (function.equals("pg_typeof")) {
            return Optional.of(SyntaxTemplate.expression("replace(_0, 'uuid', 'address')", parser, call));
        }
        if (function.equals("get_type")) {
            return Optional.of(SyntaxTemplate.expression("replace(_0::VARCHAR, 'UUID', 'ADDRESS')", parser, call));
        }
        // Addresses are stored as UUIDs, so a random UUID must become text or it would be shown as an address.
        if (UUID_FUNCTIONS.contains(function)) {
            return Optional.of(SyntaxTemplate.expression(UUID_AS_TEXT, parser, call));
        }
        return Optional.empty();
    }

    private static boolean isNumber(JsonNode node) {
        return node.at("/literal/kind").asText().equals("INTEGER");
    }

    private static boolean isAddressOrPrefix(JsonNode node) {
        return SyntaxTree.stringConstant(node).flatMap(Prefix::parse).isPresent();
    }

    /** Whether the node is a prefix literal with an explicit length, such as '10.0.0.0/8'. */
    static boolean isPrefix(JsonNode node) {
        return SyntaxTree.stringConstant(node)
                .filter(text -> text.contains("/"))
                .flatMap(Prefix::parse)
                .isPresent();
    }
}
