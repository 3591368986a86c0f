package io.hdmcp.sql.guard;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import io.hdmcp.model.SqlType;
import io.hdmcp.model.address.AddressOperations;
import io.hdmcp.model.address.Prefix;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.BoundPlan;
import io.hdmcp.sql.parse.BoundPlan.Expression;
import io.hdmcp.sql.parse.SyntaxTree;
import io.hdmcp.sql.rewrite.JsonRewrite;
import io.hdmcp.sql.rewrite.TimeZoneCasts;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Refuses each type conversion that DuckDB would get wrong without an error. The check runs on the rewritten SQL. */
public final class CastCheck {
    private static final Set<String> WIDER_THAN_DOUBLE = Set.of("UHUGEINT", "BIGNUM");
    private static final Set<String> FLOATING = Set.of("DOUBLE", "FLOAT");
    private static final Set<String> PREFIX_BOUND_FUNCTIONS = Set.of("hd_first", "hd_last");

    private static final Set<String> ADDRESS_FUNCTIONS =
            Set.of("hd_network", "family", "ip_number", "-", "ip_asn", "ip_org", "ip_country", "hd_label");
    private static final Set<String> LIST_SEARCHES =
            Set.of("contains", "list_contains", "list_has", "array_contains", "array_has");

    private final Set<Integer> explicitFloatingCasts = new HashSet<>();

    private final Set<Integer> explicitAddressCasts = new HashSet<>();

    public CastCheck(SyntaxTree tree) {
        SyntaxTree.forEachObject(tree.root(), node -> {
            if (FLOATING.contains(SyntaxTree.typeName(node.path("type_expr")).toUpperCase(Locale.ROOT))) {
                explicitFloatingCasts.add(SyntaxTree.location(node));
            }
            if (node.path("type_expr").findValuesAsText("type_name").stream()
                    .anyMatch(SqlType.ADDRESS_STORAGE_TYPE::equalsIgnoreCase)) {
                explicitAddressCasts.add(SyntaxTree.location(node));
            }
        });
    }

    public void check(BoundPlan plan) {
        for (Expression expression : plan.expressions()) {
            if (expression.isCast()) {
                checkAddressCast(expression, expression.operand());
                checkNumberAsAddress(expression, expression.operand());
                checkRounding(expression, expression.operand());
                checkZone(expression, expression.operand());
            } else {
                checkCall(expression);
            }
        }
    }

    private static void checkAddressCast(Expression cast, Expression operand) {
        if (cast.isBuiltInAddressCast()) {
            throw new Failure(
                    INVALID_SQL,
                    "An address is compared with a subquery's column of another type. Cast that column, as in addr IN (SELECT ip::INET FROM list).");
        }
        if ((operand.containsAddress() && (cast.containsType("JSON") || cast.containsType("VARIANT")))
                || (cast.containsAddress() && operand.containsType("VARIANT"))) {
            throw addressAsJson();
        }
        // The optimiser inverts this cast with DuckDB's built-in cast, which maps an IPv4 address to a different
        // number.
        if (operand.containsAddress()
                && cast.containsType("UHUGEINT")
                && !operand.containsType("UHUGEINT")
                && !PREFIX_BOUND_FUNCTIONS.contains(operand.function())) {
            throw new Failure(INVALID_SQL, "An address cannot be cast to UHUGEINT. Write ip_number(addr).");
        }
        // Parse the literal now, so that a mistyped address is refused before the fetch.
        if (cast.type().equals(SqlType.ADDRESS_STORAGE_TYPE) && !cast.isTryCast()) {
            operand.stringConstant().ifPresent(AddressOperations::parse);
        }
    }

    /**
     * Allows a number to be compared with an address, but refuses to mix numbers and addresses in one column, where
     * port 22 would be shown as 0.0.0.22.
     */
    private void checkNumberAsAddress(Expression cast, Expression operand) {
        Expression use = cast.parent();
        boolean isCompared = use == null
                ? cast.inJoinCondition()
                : use.type().equals("BOOLEAN") || ADDRESS_FUNCTIONS.contains(use.function());
        if (cast.addressTypeCount() > operand.addressTypeCount()
                && !isCompared
                && !explicitAddressCasts.contains(cast.location())
                && !operand.isNull()
                && cast.integerTypeCount() < operand.integerTypeCount()) {
            throw new Failure(
                    INVALID_SQL,
                    "Addresses and numbers would share one column here. Cast both with ::VARCHAR, or the number with ::INET if it is an address.");
        }
    }

    private void checkRounding(Expression cast, Expression operand) {
        if (WIDER_THAN_DOUBLE.contains(operand.type())
                && FLOATING.contains(cast.type())
                && !explicitFloatingCasts.contains(cast.location())) {
            throw new Failure(
                    INVALID_SQL,
                    "A " + operand.type() + " would be rounded to a " + cast.type() + " here. Cast it to HUGEINT if its"
                            + " values fit, or to BIGNUM for sums and differences, or to DOUBLE to accept the rounding.");
        }
    }

    private static void checkZone(Expression cast, Expression operand) {
        boolean mayHaveZone = operand.containsType("VARCHAR")
                && operand.typeIds().noneMatch(TimeZoneCasts::isZoneless)
                && !operand.isNull()
                && operand.stringConstant().map(TimeZoneCasts::mayHoldZonedTime).orElse(true);
        boolean isZonedTimeOfDay = cast.type().equals("TIME")
                && operand.stringConstant()
                        .filter(TimeZoneCasts::isZonedTimeOfDay)
                        .isPresent();
        if (isZonedTimeOfDay
                || (mayHaveZone
                        && cast.typeIds().anyMatch(TimeZoneCasts::isZoneless)
                        && !operand.containsType("TIMESTAMP WITH TIME ZONE"))) {
            throw new Failure(
                    INVALID_SQL,
                    "Text is read as a " + cast.type() + " here, which would drop its zone. " + TimeZoneCasts.ADVICE);
        }
    }

    private static void checkCall(Expression call) {
        if (JsonRewrite.WRITERS.contains(call.function())
                && call.arguments().stream().anyMatch(Expression::containsAddress)) {
            throw addressAsJson();
        }
        if (JsonRewrite.READERS.contains(call.function())) {
            if (call.containsAddress()) {
                throw addressAsJson();
            }
            if (call.typeIds().anyMatch(TimeZoneCasts::isZoneless)) {
                throw new Failure(INVALID_SQL, "A time in this JSON would lose its zone. Ask for it as TIMESTAMPTZ.");
            }
        }
        // The parser turns addr IN 'text' into a call of contains, which would search for a substring.
        List<Expression> arguments = call.arguments();
        if (call.function().equals("contains")
                && arguments.get(0).stringConstant().isPresent()
                && arguments.get(1).isCast()
                && arguments.get(1).operand().containsAddress()) {
            throw new Failure(
                    INVALID_SQL,
                    "This would search the text for the address's characters. Write addr IN ('10.0.0.0/8', '192.0.2.1'), with parentheses.");
        }
        if (LIST_SEARCHES.contains(call.function())
                && arguments
                        .get(1)
                        .stringConstant()
                        .filter(text -> text.contains("/"))
                        .flatMap(Prefix::parse)
                        .isPresent()
                && arguments.get(0).type().equals("LIST")) {
            throw new Failure(
                    INVALID_SQL,
                    "This would search a list of strings for the prefix as literal text, not for addresses within it. Unnest the list, and write element = '10.0.0.0/8'.");
        }
        if (PREFIX_BOUND_FUNCTIONS.contains(call.function())) {
            call.operand().stringConstant().ifPresent(AddressOperations::prefix);
        }
    }

    private static Failure addressAsJson() {
        return new Failure(
                INVALID_SQL,
                "An address cannot be converted to or from JSON or VARIANT in this way. Go through text, as in addr::VARCHAR and text::INET.");
    }
}
