package io.hdmcp.sql.time;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.BoundPlan;
import io.hdmcp.sql.parse.ParsedStatement;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import io.hdmcp.sql.pushdown.PlanOperators;
import io.hdmcp.sql.rewrite.JsonRewrite;
import io.hdmcp.sql.rewrite.TimeZoneCasts;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Finds the result columns that hold local times, which must not be printed with Z. DuckDB gives a local time the same
 * type as a time in UTC, so this class also refuses SQL that would confuse the two.
 */
public final class LocalTimes extends PlanInterpreter<Set<LocalTimes.Clock>> {
    private static final Pattern UTC_NAME =
            Pattern.compile("(?i)(Etc/)?(UTC|UCT|GMT|Zulu|Universal|Greenwich)([+-]?0+)?");

    private static final Pattern FORMAT_WITH_ZONE =
            Pattern.compile("(?s).*(%z|(%.|\\P{L})(Z|UTC|GMT)(?!\\p{L}|[+-]\\d)|\\+00).*");
    private static final Pattern UTC_SUFFIX = Pattern.compile("[\\s(]*(Z|UTC|GMT|\\+00(:?00)?)[\\s)]*");
    private static final Pattern CALENDAR_FUNCTION =
            Pattern.compile("strftime|date_?(part|trunc)|time_bucket|(iso)?(year|dow)|quarter|(month|week|day).*|hour");
    private static final String FORM = "ts::TIMESTAMPTZ AT TIME ZONE 'Europe/Berlin'";

    /** The kind of time that a value was computed from. A time literal with no zone is neither UTC nor local. */
    enum Clock {
        UTC,
        LOCAL,
        /**
         * The start, in UTC, of a bucket that is aligned to a zone. Its UTC date can differ from the bucket's local
         * date.
         */
        ZONE_BUCKET
    }

    private LocalTimes(List<Dataset> datasets) {
        super(datasets);
    }

    /** Returns the zero-based positions of the result columns that hold local times. */
    public static Set<Integer> find(ParsedStatement statement, SqlParser parser, List<Dataset> datasets) {
        if (statement
                .tree
                .matching(node -> isAtTimeZone(node) || isBucketInZone(node))
                .isEmpty()) {
            return Set.of();
        }
        SyntaxTree unfoldable = statement.tree.copy();
        hideConstants(unfoldable.root(), false, parser);
        List<Set<Clock>> columns;
        try {
            columns = new LocalTimes(datasets)
                    .interpret(statement
                            .reparse(unfoldable, parser)
                            .bind(parser, datasets)
                            .root());
        } catch (UntraceableException unknown) {
            throw new Failure(
                    INVALID_SQL,
                    "Local times cannot be distinguished from UTC in this query. Use AT TIME ZONE in a simpler query.");
        }
        return IntStream.range(0, columns.size())
                .filter(i -> columns.get(i).contains(Clock.LOCAL))
                .boxed()
                .collect(Collectors.toSet());
    }

    private static boolean isAtTimeZone(JsonNode node) {
        return SyntaxTree.functionName(node).equals("timezone")
                && node.path("arguments").size() == 2;
    }

    private static boolean isBucketInZone(JsonNode node) {
        return SyntaxTree.functionName(node).equals("time_bucket")
                && node.path("arguments").size() == 3;
    }

    /**
     * Replaces constant zones and instants with parameters, in a copy of the statement that is never run. DuckDB's
     * binder folds a call whose arguments are all constant, which would leave no trace of the zone in
     * {@code date_trunc('day', now() AT TIME ZONE 'Europe/Berlin')}. Table functions and JSON functions do not accept
     * parameters, so a zone inside them becomes a subquery.
     */
    private static void hideConstants(JsonNode node, boolean takesNoParameter, SqlParser parser) {
        // The values of a PIVOT must stay constants.
        node.valueStream()
                .filter(part -> !node.has("pivot_expressions") || !part.equals(node.get("entries")))
                .forEach(part -> hideConstants(
                        part,
                        takesNoParameter
                                || node.has("function")
                                || JsonRewrite.WRITERS.contains(SyntaxTree.functionName(node)),
                        parser));
        if (isAtTimeZone(node)) {
            JsonNode zone = SyntaxTree.arguments(node).get(0);
            if (SyntaxTree.stringConstant(zone)
                    .filter(UTC_NAME.asMatchPredicate())
                    .isEmpty()) {
                node.withObject("/arguments/0")
                        .set(
                                "expression",
                                SyntaxTemplate.expression(takesNoParameter ? "(SELECT '')" : "$zone::VARCHAR", parser));
            }
        } else if (!takesNoParameter
                && SyntaxTree.typeName(node.path("type_expr")).equals("timestamptz")
                && SyntaxTree.stringConstant(node.path("child")).isPresent()) {
            ((ObjectNode) node).set("child", SyntaxTemplate.expression("$instant", parser));
        }
    }

    @Override
    Set<Clock> unrelated() {
        return Set.of();
    }

    @Override
    Set<Clock> ofColumn(Dataset dataset, Field field) {
        return field.isTimestamp() || field.equals(dataset.timeField()) ? Set.of(Clock.UTC) : Set.of();
    }

    @Override
    Set<Clock> ofEither(Set<Clock> one, Set<Clock> other) {
        if (one.isEmpty() || other.isEmpty() || one.contains(Clock.LOCAL) == other.contains(Clock.LOCAL)) {
            return one.containsAll(other) ? one : other;
        }
        throw new Failure(
                INVALID_SQL,
                "A local time is mixed with a time in UTC here, so the answer would be off by the zone's offset. Use the original column,"
                        + " or convert both, as in " + FORM + " and now() AT TIME ZONE 'Europe/Berlin'.");
    }

    @Override
    Set<Clock> ofCall(JsonNode call, List<Set<Clock>> arguments) {
        String name = BoundPlan.functionName(call);
        String type = PlanOperators.resultTypeOf(call);
        if (name.equals("timezone") && arguments.size() == 2 && type.startsWith("TIMESTAMP")) {
            return atTimeZone(call, arguments.get(1));
        }
        refuseUtcLabel(call, arguments);
        if (name.equals("time_bucket")
                && PlanOperators.resultTypeOf(call.at("/children/2")).equals("VARCHAR")
                && !hasText(call, UTC_NAME)) {
            return Set.of(Clock.UTC, Clock.ZONE_BUCKET);
        }
        refuseCalendarOfZoneBucket(call, arguments);
        if (call.has("value")) {
            return TimeZoneCasts.isInUtc(call.at("/value/value").asText()) || isInstant(call)
                    ? Set.of(Clock.UTC)
                    : Set.of();
        }
        if (name.equals("count")) {
            return Set.of();
        }
        Set<Clock> clock = name.matches("arg_?(min|max).*|(min|max)_by") ? arguments.get(0) : combine(call, arguments);
        if (call.path("type").asText().matches("(COMPARE|CONJUNCTION)_.*") || type.matches("BOOLEAN|INTERVAL")) {
            return Set.of();
        }
        return clock.isEmpty() && isInstant(call) ? Set.of(Clock.UTC) : clock;
    }

    private static void refuseUtcLabel(JsonNode call, List<Set<Clock>> arguments) {
        String name = BoundPlan.functionName(call);
        if (arguments.contains(Set.of(Clock.LOCAL))
                && (name.equals("strftime")
                        ? hasText(call, FORMAT_WITH_ZONE)
                        : name.matches("\\|\\||concat") && hasText(call, UTC_SUFFIX))) {
            throw new Failure(
                    INVALID_SQL, "This format would label a local time as UTC. Leave the zone out of the format.");
        }
    }

    private static void refuseCalendarOfZoneBucket(JsonNode call, List<Set<Clock>> arguments) {
        if (arguments.stream().anyMatch(clock -> clock.contains(Clock.ZONE_BUCKET))
                && (PlanOperators.resultTypeOf(call).equals("DATE")
                        || (BoundPlan.functionName(call).equals("__cast")
                                && PlanOperators.resultTypeOf(call).equals("VARCHAR"))
                        || CALENDAR_FUNCTION
                                .matcher(BoundPlan.functionName(call))
                                .matches())) {
            throw new Failure(
                    INVALID_SQL,
                    "time_bucket returns a time in UTC even with a zone, so its date and hour are not the local ones. Write time_bucket(INTERVAL 1 DAY, "
                            + FORM + ").");
        }
    }

    /**
     * Returns the clock of a call's result. Arguments that are times must share a clock, and so must both sides of a
     * subtraction. Other numbers and texts may mix clocks, as when one text shows both the local and the UTC hour. Such
     * a text gets the clock of its last part, because an appended Z would label that part.
     */
    private Set<Clock> combine(JsonNode call, List<Set<Clock>> arguments) {
        Set<Clock> ofTimes = anyOf(IntStream.range(0, arguments.size())
                .filter(i -> BoundPlan.functionName(call).equals("-")
                        || PlanOperators.resultTypeOf(call.path("children").path(i))
                                .matches("TIMESTAMP.*|DATE|LIST|STRUCT"))
                .mapToObj(arguments::get)
                .toList());
        return ofTimes.isEmpty()
                ? arguments.stream()
                        .filter(clock -> !clock.isEmpty())
                        .reduce((earlier, later) -> later)
                        .orElse(Set.of())
                : ofTimes;
    }

    /**
     * Whether the call produces an absolute point in time, as now() does. A cast of computed text does not count,
     * because {@code TimeZoneCasts} adds such casts.
     */
    private static boolean isInstant(JsonNode call) {
        return PlanOperators.resultTypeOf(call).equals("TIMESTAMP WITH TIME ZONE")
                && !(PlanOperators.resultTypeOf(call.at("/children/0")).equals("VARCHAR")
                        && !call.at("/children/0").has("value"))
                && !PlanOperators.resultTypeOf(call.at("/children/0")).matches("DATE|TIMESTAMP");
    }

    private static Set<Clock> atTimeZone(JsonNode call, Set<Clock> operand) {
        boolean isUtc = hasText(call, UTC_NAME);
        boolean givesLocalTime = TimeZoneCasts.isZoneless(PlanOperators.resultTypeOf(call));
        if (operand.contains(Clock.LOCAL) && (givesLocalTime || isUtc)) {
            throw new Failure(
                    INVALID_SQL,
                    "This time is local already, and would be converted twice. Convert the original column, as in "
                            + FORM + ".");
        }
        if (operand.contains(Clock.UTC) && !givesLocalTime && !isUtc) {
            throw new Failure(
                    INVALID_SQL,
                    "This time is in UTC, and AT TIME ZONE would read it as a local time and shift it the wrong way. For its local time, write "
                            + FORM + ".");
        }
        return Set.of(givesLocalTime && !isUtc ? Clock.LOCAL : Clock.UTC);
    }

    private static boolean hasText(JsonNode call, Pattern pattern) {
        return call.path("children")
                .valueStream()
                .anyMatch(argument ->
                        pattern.matcher(argument.at("/value/value").asText()).matches());
    }
}
