package io.hdmcp.sql;

import static io.hdmcp.failure.Code.INVALID_SQL;

import io.hdmcp.failure.Failure;
import io.hdmcp.sql.BoundPlan.Expression;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;

/** The last word before a statement runs: refuses each conversion that the engine would get wrong without an error. */
final class CastCheck {
    private static final Set<String> BEYOND_DOUBLE = Set.of("UHUGEINT", "BIGNUM");
    private static final Set<String> FLOATING = Set.of("DOUBLE", "FLOAT");
    /** These take any type, so they print an address's carrier with no cast to show for it. */
    private static final Set<String> PRINTERS = Set.of("to_json", "json_array", "json_object");

    private final Set<Integer> writtenFloatingCasts = new HashSet<>();

    CastCheck(SyntaxTree tree) {
        SyntaxTree.forEachObject(tree.root(), node -> {
            if (FLOATING.contains(
                    node.path("type_expr").path("type_name").asText().toUpperCase(Locale.ROOT))) {
                writtenFloatingCasts.add(SyntaxTree.location(node));
            }
        });
    }

    void check(BoundPlan plan) {
        for (Expression expression : plan.expressions()) {
            if (expression.isCast()) {
                checkAddressCast(expression, expression.operand());
                checkRounding(expression, expression.operand());
                checkZone(expression, expression.operand());
            } else {
                checkCall(expression);
            }
        }
    }

    private static void checkAddressCast(Expression cast, Expression operand) {
        if (operand.addressPlaces() > cast.addressPlaces() && !feedsAddressFunction(cast)) {
            throw addressAs(cast.type());
        }
        if (operand.addressPlaces() < cast.addressPlaces() && !yieldsAddress(operand)) {
            throw new Failure(
                    INVALID_SQL,
                    "An address meets a value of type " + operand.type() + " that is not a plain address literal. "
                            + SqlErrors.ADDRESS_FORMS);
        }
    }

    private static boolean feedsAddressFunction(Expression cast) {
        Expression parent = cast.parent();
        return parent != null && AddressFunctions.TAKE_ADDRESS.contains(parent.function());
    }

    private static boolean yieldsAddress(Expression operand) {
        return operand.isNull()
                || AddressFunctions.TAKE_PREFIX.contains(operand.function())
                || operand.stringConstant()
                        .filter(text -> text.matches("[0-9a-f-]{36}"))
                        .isPresent();
    }

    private void checkRounding(Expression cast, Expression operand) {
        if (BEYOND_DOUBLE.contains(operand.type())
                && FLOATING.contains(cast.type())
                && !writtenFloatingCasts.contains(cast.location())) {
            throw new Failure(
                    INVALID_SQL,
                    "A " + operand.type() + " would be rounded to a " + cast.type() + " here. Cast it to HUGEINT if its"
                            + " values fit, or to BIGNUM for sums and differences, or to DOUBLE to accept the rounding.");
        }
    }

    private static void checkZone(Expression cast, Expression operand) {
        boolean mayHaveZone = operand.type().equals("VARCHAR")
                && !operand.isNull()
                && operand.stringConstant().map(Zones::isZoned).orElse(true);
        if (mayHaveZone && Zones.isZoneless(cast.type())) {
            throw new Failure(
                    INVALID_SQL,
                    "Text is read as a " + cast.type() + " here, which would drop its zone. " + Zones.ADVICE);
        }
    }

    private static void checkCall(Expression call) {
        String function = call.function();
        if (PRINTERS.contains(function)
                && call.arguments().stream().anyMatch(argument -> argument.addressPlaces() > 0)) {
            throw addressAs("JSON");
        }
        if (AddressFunctions.TAKE_PREFIX.contains(function)) {
            call.operand().stringConstant().ifPresent(CastCheck::checkPrefix);
        }
    }

    /** Read now, so that a mistyped prefix is refused before the fetch. */
    private static void checkPrefix(String text) {
        if (AddressFunctions.parsePrefix(text).holdsBothFamilies()) {
            throw new Failure(
                    INVALID_SQL,
                    Failure.quote(text)
                            + " also holds every IPv4 address, in its mapped form. For IPv6 alone, write NOT addr <<= '0.0.0.0/0'.");
        }
    }

    private static Failure addressAs(String type) {
        return new Failure(INVALID_SQL, "An address cannot be used as " + type + " here. " + SqlErrors.ADDRESS_FORMS);
    }
}
