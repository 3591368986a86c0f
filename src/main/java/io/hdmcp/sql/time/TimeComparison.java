package io.hdmcp.sql.time;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.filter.ValueSet;
import io.hdmcp.sql.parse.BoundPlan;
import io.hdmcp.sql.pushdown.PlanConstant;
import java.util.List;
import java.util.Optional;

/** Works out which times pass a comparison of a {@link TimeFunction} with constants. */
final class TimeComparison {
    private TimeComparison() {}

    /**
     * Returns the times that pass {@code test}, or empty if they cannot be determined. {@code function} is the test's
     * argument at {@code index}, and {@code constants} are its other arguments.
     */
    static Optional<ValueSet> timesThatPass(
            JsonNode test, TimeFunction function, int index, List<PlanConstant> constants) {
        String kind = test.path("type").asText();
        if (!kind.startsWith("COMPARE_")) {
            return index == 0 && function.isText() && constants.size() == 1
                    ? matchingText(
                            BoundPlan.functionName(test),
                            function,
                            constants.get(0).text())
                    : Optional.empty();
        }
        List<TimeFunction.Split> splits = constants.stream()
                .flatMap(constant -> function.splitAt(constant).stream())
                .toList();
        if (splits.size() < constants.size() || (index > 0 && constants.size() > 1)) {
            return Optional.empty();
        }
        TimeFunction.Split first = splits.get(0);
        ValueSet less = index == 0 ? first.less() : first.greater();
        ValueSet greater = index == 0 ? first.greater() : first.less();
        ValueSet equal =
                ValueSet.union(splits.stream().map(TimeFunction.Split::equal).toList());
        return Optional.ofNullable(
                switch (kind.substring("COMPARE_".length())) {
                    case "EQUAL", "IN", "NOT_DISTINCT_FROM" -> equal.isEmpty() ? null : equal;
                    case "NOTEQUAL", "NOT_IN", "DISTINCT_FROM" -> allBut(equal);
                    case "LESSTHAN" -> less;
                    case "GREATERTHAN" -> greater;
                    case "LESSTHANOREQUALTO" -> allBut(greater);
                    case "GREATERTHANOREQUALTO" -> allBut(less);
                    case "BETWEEN" ->
                        (isInclusive(test, "lower") ? allBut(less) : greater)
                                .intersect(
                                        isInclusive(test, "upper")
                                                ? allBut(splits.get(1).greater())
                                                : splits.get(1).less());
                    default -> null;
                });
    }

    private static boolean isInclusive(JsonNode between, String end) {
        return between.at("/function_data/" + end + "_inclusive").asBoolean();
    }

    /**
     * Treats a LIKE pattern or a prefix test as selecting every time whose text begins with the pattern's literal
     * prefix.
     */
    private static Optional<ValueSet> matchingText(String test, TimeFunction function, String pattern) {
        String start = test.matches("prefix|starts_with|\\^@")
                ? pattern
                : test.matches("~~\\*?") ? pattern.split("[%_]", -1)[0] : "";
        if (start.isEmpty()) {
            return Optional.empty();
        }
        ValueSet times = function.startOfText(start.length()).splitAt(start).equal();
        if (times.isEmpty() && start.matches("[-\\d]{10}T.*")) {
            throw new Failure(
                    INVALID_SQL,
                    "As text, no time begins with " + Failure.quote(start)
                            + ". Compare the time itself, as in ts >= '2026-01-01T10:00:00Z'.");
        }
        return times.isEmpty() ? Optional.empty() : Optional.of(times);
    }

    private static ValueSet allBut(ValueSet times) {
        return TimeFunction.ALL_TIMES.minus(times);
    }
}
