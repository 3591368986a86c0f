package io.hdmcp.sql.time;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.filter.ValueSet;
import io.hdmcp.sql.parse.BoundPlan;
import io.hdmcp.sql.pushdown.PlanConstant;
import io.hdmcp.sql.pushdown.PlanOperators;
import io.hdmcp.sql.time.TimeFact.Condition;
import io.hdmcp.sql.time.TimeFact.Gap;
import io.hdmcp.sql.time.TimeFact.Source;
import io.hdmcp.sql.time.TimeFact.Time;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * Checks every condition on time in a statement against the window, following time columns through aliases, buckets,
 * aggregates and conversions to text. A condition that asks for times outside the window is refused, because the answer
 * would appear to cover the longer span. A condition whose span cannot be determined produces a note.
 */
public final class TimeConditions extends PlanInterpreter<TimeFact> {
    /**
     * The aggregate and window functions that return one of their first argument's values, or a value between two of
     * them.
     */
    private static final Pattern PICKING_AGGREGATE = Pattern.compile(
            "min|max|first|last|any_value|arbitrary|median|avg|arg_?(min|max).*|(min|max)_by|WINDOW_(LAG|LEAD|.*_VALUE)");

    private static final Pattern DIFFERENCE = Pattern.compile("-|age|date_?(diff|sub)");

    private final RequestedTimeCheck check;
    private final Set<String> uncheckedColumns = new TreeSet<>();
    private int sources;

    private TimeConditions(List<Dataset> datasets, RequestedTimeCheck check) {
        super(datasets);
        this.check = check;
    }

    /**
     * Runs the check, and returns a note if some condition could not be checked. A condition may extend past a window
     * that ends at or after {@code fetchedAt}, because no later records could have been fetched.
     */
    public static Optional<String> check(
            String optimizedPlan, List<Dataset> datasets, TimeWindow window, long fetchedAt) {
        TimeConditions conditions = new TimeConditions(datasets, new RequestedTimeCheck(window, fetchedAt));
        try {
            var unused = conditions.interpret(PlanOperators.read(optimizedPlan)
                    .orElseThrow(UntraceableException::new)
                    .path(0));
        } catch (UntraceableException unknown) {
            conditions.uncheckedColumns.add("time");
        }
        return conditions.uncheckedColumns.isEmpty() || window.isFullScan()
                ? Optional.empty()
                : Optional.of("A condition on " + String.join(" or ", conditions.uncheckedColumns)
                        + " could not be checked against the window. Whatever it asks for, the answer covers only "
                        + window + ".");
    }

    @Override
    TimeFact unrelated() {
        return TimeFact.NONE;
    }

    @Override
    TimeFact ofColumn(Dataset dataset, Field field) {
        if (!dataset.holdsTimesIn(field)) {
            return TimeFact.NONE;
        }
        TimeFunction function = field.isTimestamp() ? TimeFunction.TIMESTAMP : TimeFunction.UNIX_SECONDS;
        return new Time(newSource(field.name()), field.equals(dataset.timeField()) ? function : null);
    }

    private Source newSource(String column) {
        return new Source(column, sources++);
    }

    @Override
    TimeFact ofEither(TimeFact one, TimeFact other) {
        if (one instanceof Time first && other instanceof Time second) {
            boolean isSame = first.function() != null
                    && second.function() != null
                    && first.function().isSameAs(second.function());
            return new Time(
                    first.source(),
                    isSame ? first.function() : null,
                    first.isAggregate() || second.isAggregate(),
                    first.isShifted() || second.isShifted(),
                    first.isRounded() || second.isRounded());
        }
        return other instanceof Time || one.equals(TimeFact.NONE) ? other : one;
    }

    @Override
    TimeFact onUse(TimeFact value) {
        if (!(value instanceof Condition condition)) {
            return value;
        }
        condition
                .whenTrue()
                .forEach(alternative -> alternative.forEach((source, times) -> {
                    if (!check.isCovered(source.column(), times)) {
                        uncheckedColumns.add(source.column());
                    }
                }));
        return TimeFact.NONE;
    }

    @Override
    TimeFact ofCall(JsonNode call, List<TimeFact> arguments) {
        String kind = call.path("type").asText();
        // A flow view uses a NULL timestamp in place of a time column that its dataset lacks.
        if (call.at("/value/is_null").asBoolean()
                && PlanOperators.resultTypeOf(call).equals("TIMESTAMP")) {
            return new Time(newSource("a time"), TimeFunction.TIMESTAMP);
        }
        if (arguments.stream().allMatch(TimeFact.NONE::equals) || kind.matches("OPERATOR_IS_(NOT_)?NULL")) {
            return TimeFact.NONE;
        }
        if (kind.startsWith("CONJUNCTION_") || kind.equals("OPERATOR_NOT")) {
            Condition combined = arguments.stream()
                    .map(argument -> argument instanceof Condition condition ? condition : Condition.AT_ANY_TIME)
                    .reduce(kind.endsWith("OR") ? Condition::or : Condition::and)
                    .orElseThrow();
            return kind.equals("OPERATOR_NOT") ? combined.not() : combined;
        }
        List<TimeFact> values = arguments.stream().map(this::onUse).toList();
        return kind.startsWith("COMPARE_") || PlanOperators.resultTypeOf(call).equals("BOOLEAN")
                ? ofTest(call, values)
                : ofValue(call, values);
    }

    private TimeFact ofValue(JsonNode call, List<TimeFact> arguments) {
        String kind = call.path("type").asText();
        String name = kind.matches("WINDOW_(?!AGGREGATE).*") ? kind : BoundPlan.functionName(call);
        List<Time> times = timesAmong(arguments);
        if (PICKING_AGGREGATE.matcher(name).matches()) {
            return arguments.get(0) instanceof Time time
                    ? new Time(
                            newSource(time.source().column()),
                            time.function(),
                            true,
                            time.isShifted(),
                            time.isRounded())
                    : arguments.get(0);
        }
        if (name.matches("count|approx_count_distinct")) {
            return TimeFact.NONE;
        }
        if (kind.equals("OPERATOR_COALESCE") || (times.isEmpty() && name.matches("abs|round|greatest|least"))) {
            return anyOf(arguments);
        }
        if (times.isEmpty()) {
            return anyOf(arguments) instanceof Gap gap ? ofGap(call, gap, arguments.indexOf(gap)) : TimeFact.NONE;
        }
        Time time = (Time) anyOf(List.copyOf(times));
        if (times.size() > 1) {
            if (!DIFFERENCE.matcher(name).matches()) {
                return time.with(null);
            }
            return time.isAggregate()
                    ? new Gap(time.source(), TimeFunction.ofDifference(call, time.function()))
                    : TimeFact.NONE;
        }
        TimeFunction function = time.function() == null
                ? null
                : time.function().through(call, arguments.indexOf(time)).orElse(null);
        boolean shifts = name.matches("[-+]|date_add")
                && call.path("children").valueStream().anyMatch(argument -> argument.has("value"));
        boolean rounds = !name.matches("epoch.*|timezone|to_timestamp")
                && !(name.equals("__cast") && PlanOperators.resultTypeOf(call).startsWith("TIMESTAMP"));
        return new Time(
                time.source(), function, time.isAggregate(), time.isShifted() || shifts, time.isRounded() || rounds);
    }

    /** Applies a call to a gap. A gap that is combined with another column, as in a rate, stops being a duration. */
    private static TimeFact ofGap(JsonNode call, Gap gap, int index) {
        if (TimeFunction.constantsOf(call).size() < call.path("children").size() - 1) {
            return TimeFact.NONE;
        }
        return new Gap(
                gap.source(),
                gap.function() == null
                        ? null
                        : gap.function().through(call, index).orElse(null));
    }

    private boolean windowCanDecide(Gap gap, PlanConstant constant) {
        return gap.function() != null
                && gap.function()
                        .splitAt(constant)
                        .map(check::allowsGapsOnBothSidesOf)
                        .orElse(true);
    }

    private TimeFact ofTest(JsonNode call, List<TimeFact> arguments) {
        List<Time> times = timesAmong(arguments);
        List<PlanConstant> constants = TimeFunction.constantsOf(call);
        for (TimeFact argument : arguments) {
            if (argument instanceof Gap gap
                    && !constants.stream().allMatch(constant -> windowCanDecide(gap, constant))) {
                uncheckedColumns.add(gap.source().column());
            }
        }
        if (times.isEmpty() || (times.size() == arguments.size() && times.size() > 1 && stayInWindow(times))) {
            return TimeFact.NONE;
        }
        Time time = times.get(0);
        Optional<ValueSet> selected = time.function() == null || constants.size() != arguments.size() - 1
                ? Optional.empty()
                : TimeComparison.timesThatPass(call, time.function(), arguments.indexOf(time), constants);
        if (selected.isEmpty()) {
            uncheckedColumns.add(time.source().column());
        }
        return selected.<TimeFact>map(passing -> Condition.of(time.source(), passing))
                .orElse(TimeFact.NONE);
    }

    /**
     * Whether all of the times are sure to lie in the window, as a record's own time does. A value such as max(ts) -
     * INTERVAL 1 HOUR or max(ts)::DATE may lie outside it.
     */
    private static boolean stayInWindow(List<Time> times) {
        return times.stream().noneMatch(time -> time.isShifted() || (time.isAggregate() && time.isRounded()));
    }

    private static List<Time> timesAmong(List<TimeFact> values) {
        return values.stream()
                .filter(Time.class::isInstance)
                .map(Time.class::cast)
                .toList();
    }
}
