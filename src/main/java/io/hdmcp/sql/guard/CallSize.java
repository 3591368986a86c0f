package io.hdmcp.sql.guard;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static io.hdmcp.sql.parse.SyntaxTree.functionName;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** How large a result one call can give, from the sizes of its arguments. */
final class CallSize {
    private static final Set<String> MACROS_THAT_REPEAT = Set.of(
            "<<=",
            ">>=",
            "array_pop_back",
            "array_pop_front",
            "array_to_string",
            "fmod",
            "json_group_array",
            "json_group_object",
            "nullif",
            "split_part",
            "wavg",
            "weighted_avg");

    private static final Pattern PRINTF_FIELD = Pattern.compile("%%|%[^a-zA-Z%]*+");
    private static final Pattern FORMAT_FIELD = Pattern.compile("\\{\\{|\\{[^}]*+");
    private static final Pattern DIGITS = Pattern.compile("\\d++");
    private static final Pattern BACK_REFERENCE = Pattern.compile("\\\\\\d");

    private static final int MAX_ELEMENT_BYTES = 512;

    /** Steps for each row; a cancel waits for 2,048 rows. */
    private static final int MAX_COMPARISON_STEPS = 250_000;

    private final String function;
    private final List<JsonNode> written;
    private final List<Size> sizes;

    private CallSize(String function, List<JsonNode> written, List<Size> sizes) {
        this.function = function;
        this.written = written;
        this.sizes = sizes;
    }

    static boolean repeatsOperands(JsonNode node) {
        return MACROS_THAT_REPEAT.contains(functionName(node)) || Repeats.isMetered(node);
    }

    /** A lambda's size is that of its body, for one element. */
    static Size of(String function, List<JsonNode> written, List<Size> sizes, boolean inLambda) {
        CallSize call = new CallSize(function, written, sizes);
        Size all = Size.sumOf(sizes);
        return switch (FunctionAllowList.kindOf(function)) {
            case FIXED, REFUSED -> Size.SCALAR;
            case PICKS -> Size.maxOf(sizes);
            case ELEMENT -> inLambda || function.startsWith("un") ? call.size(0).withCopies(0) : call.size(0);
            case JOINS -> all;
            case WRAPS -> all.times(2).withItems(Math.max(all.items(), sizes.size()));
            case ENCODES -> all.times(function.contains("bin") ? 8 : 3);
            case SPLITS -> call.size(0).withItems(call.size(0).bytes());
            case GATHERS -> all.withItems(1).withCopies(Math.max(1, all.copies()));
            case REPEATS -> Repeats.size(function, written, sizes);
            case SEPARATES -> call.separated();
            case REPLACES -> call.replaced();
            case FORMATS -> call.formatted();
            case SELECTS -> each(call.size(1), call.size(0).withCopies(0));
            case TRANSFORMS -> each(call.size(0), call.size(1));
            case REDUCES -> call.reduced();
            case COMPARES -> call.compared();
        };
    }

    /** {@code value} once for each element of {@code list}. */
    private static Size each(Size list, Size value) {
        if (list.copies() > 0 && value.copies() > 0) {
            throw Growth.tooLarge(
                    "The SQL puts all of a group's rows into each element of a list of them", "Use unnest and a join");
        }
        if (list.copies() > 0
                && value.bytes()
                        > Math.max(MAX_ELEMENT_BYTES, 4 * list.element().bytes())) {
            throw Growth.tooLarge(
                    "The SQL builds a large value for each element of a list of any length", "Use unnest");
        }
        double count = Math.max(1, list.items());
        return value.times(count)
                .withItems(count * Math.max(1, value.items()))
                .withCopies(list.copies() + count * value.copies());
    }

    private Size separated() {
        if (function.equals("concat_ws")) {
            return Size.sumOf(sizes).plus(size(0).times(sizes.size()));
        }
        if (function.contains("aggr")) {
            FunctionAllowList.kindOf(
                    SqlNames.foldCase(literal(1).orElseThrow(() -> notLiteral("the name of an aggregate"))));
        }
        Size separator = size(function.contains("aggr") ? 2 : 1);
        return size(0).plus(each(size(0), separator).withCopies(separator.copies()));
    }

    private Size replaced() {
        Size text = size(0);
        Size replacement = size(2);
        if (replacement.copies() > 0) {
            throw Growth.tooLarge("The SQL puts a text of any length in place of each match", "Use || or concat");
        }
        if (function.equals("replace")) {
            return text.times(Math.max(
                    1,
                    replacement.bytes()
                            / Math.max(1, literal(1).map(String::length).orElse(1))));
        }
        double references = literal(2)
                .map(template ->
                        (double) BACK_REFERENCE.matcher(template).results().count())
                .orElse(replacement.bytes());
        boolean everyMatch = written.size() > 3
                && literal(3).map(options -> options.contains("g")).orElse(true);
        // A pattern can match the nothing between any two characters.
        return text.times(Math.max(1, references) + (everyMatch ? replacement.bytes() : 0))
                .plusBytes(replacement.bytes());
    }

    private Size formatted() {
        String format = literal(0).orElseThrow(() -> notLiteral("its format"));
        Size widest = Size.maxOf(sizes.subList(1, sizes.size()));
        Size result = size(0);
        for (MatchResult field : (function.equals("printf") ? PRINTF_FIELD : FORMAT_FIELD)
                .matcher(format)
                .results()
                .toList()) {
            if (field.group().matches("(?s)%.*\\*.*|\\{.+\\{.*")) {
                throw notLiteral("each width");
            }
            result = result.plus(widest)
                    .plusBytes(DIGITS.matcher(field.group())
                            .results()
                            .mapToDouble(width -> Double.parseDouble(width.group()))
                            .sum());
        }
        return result;
    }

    private Size reduced() {
        if (size(1).copies() > 1) {
            throw Growth.tooLarge(
                    "A reduction here could multiply the size of its result with each element",
                    "Use its first parameter once");
        }
        return size(1).copies() == 0
                ? size(1)
                : each(size(0), size(1).withCopies(0)).plus(size(2));
    }

    private Size compared() {
        if (size(0).bytes() * size(1).bytes() > MAX_COMPARISON_STEPS || size(0).copies() + size(1).copies() > 0) {
            throw Growth.tooLarge(
                    function + " could take very long on these texts", "Compare shorter ones, row by row");
        }
        return Size.SCALAR;
    }

    private Size size(int argument) {
        return argument < sizes.size() ? sizes.get(argument) : Size.NOTHING;
    }

    private Optional<String> literal(int argument) {
        return argument < written.size() ? SyntaxTree.stringConstant(written.get(argument)) : Optional.empty();
    }

    private Failure notLiteral(String what) {
        return new Failure(
                INVALID_SQL,
                function + " needs " + what
                        + " written out in quotes, so that the size of its result is known. Use CASE to choose between calls.");
    }
}
