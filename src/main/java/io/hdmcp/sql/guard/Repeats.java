package io.hdmcp.sql.guard;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static io.hdmcp.sql.parse.SyntaxTree.functionName;
import static io.hdmcp.sql.parse.SyntaxTree.isClass;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * The functions whose result is as long as an argument says. Where that is a literal, {@link Growth} counts it. Where
 * it is not, or is large, the call is rewritten to have its size checked as it runs.
 */
public final class Repeats implements Rewriter.Rule {
    /** The engine's function for {@link #checkBytes}. It is true unless it fails. */
    public static final String METER = "hd_fits";

    private static final long MAX_VALUE_BYTES = 1 << 20;

    /** For the rows that the engine works on at once. */
    private static final long MAX_BATCH_BYTES = 32 << 20;

    private static final int MAX_UNMETERED_COUNT = 4096;
    private static final int ELEMENT_BYTES = 8;

    /** A number, or the seconds of a time or an interval. */
    private static final String MAGNITUDE =
            "coalesce(TRY_CAST(%1$s AS DOUBLE), epoch(TRY_CAST(%1$s AS TIMESTAMPTZ)), epoch(TRY_CAST(%1$s AS INTERVAL)))";

    private final SqlParser parser;

    public Repeats(SqlParser parser) {
        this.parser = parser;
    }

    /** {@code bytes} has the size of each value that the engine is about to build. */
    public static void checkBytes(double[] bytes) {
        if (!(Arrays.stream(bytes).allMatch(each -> each <= MAX_VALUE_BYTES)
                && Arrays.stream(bytes).filter(each -> each > 0).sum() <= MAX_BATCH_BYTES)) {
            throw Growth.tooLarge(
                    "A call such as repeat, lpad or range would build more than 1 MB, or more than 16 KB for each of many rows",
                    "Use a smaller count, and FROM range(n) for a long series");
        }
    }

    static boolean isMetered(JsonNode node) {
        return isClass(node, "FUNCTION")
                && FunctionAllowList.kindOf(functionName(node)) == FunctionAllowList.Kind.REPEATS
                && literalCount(functionName(node), SyntaxTree.arguments(node))
                        .filter(count -> count <= MAX_UNMETERED_COUNT)
                        .isEmpty();
    }

    static Size size(String function, List<JsonNode> written, List<Size> sizes) {
        if (!written.stream()
                .allMatch(argument ->
                        argument.has("class") && argument.path("alias").asText().isEmpty())) {
            throw new Failure(
                    INVALID_SQL, function + " takes its arguments by position. Write it like " + function + "(a, b).");
        }
        return literalCount(function, written)
                .map(count -> switch (function) {
                    case "repeat" -> sizes.get(0).times(count);
                    case "lpad", "rpad" ->
                        Size.NOTHING.plusBytes(count
                                * Math.min(
                                        4,
                                        Size.maxOf(sizes.subList(2, sizes.size()))
                                                .bytes()));
                    case "list_resize", "array_resize" ->
                        sizes.get(0)
                                .plus(Size.maxOf(sizes.subList(1, sizes.size()))
                                        .withItems(1)
                                        .times(count));
                    default -> new Size(count * ELEMENT_BYTES, count, 0, 1);
                })
                .orElse(Size.SCALAR.withItems(1).withCopies(1));
    }

    private static Optional<Double> literalCount(String function, List<JsonNode> arguments) {
        List<Optional<Double>> numbers =
                arguments.stream().map(Repeats::integer).toList();
        if (!isSeries(function)) {
            int position = countPosition(function);
            return position < numbers.size()
                    ? numbers.get(position).map(count -> Math.max(0, count))
                    : Optional.empty();
        }
        if (numbers.isEmpty() || !numbers.stream().allMatch(Optional::isPresent)) {
            return Optional.empty();
        }
        double span = numbers.get(0).orElseThrow()
                - (numbers.size() > 1 ? numbers.get(1).orElseThrow() : 0);
        return Optional.of(1
                + Math.abs(span)
                        / (numbers.size() > 2
                                ? Math.max(1, Math.abs(numbers.get(2).orElseThrow()))
                                : 1));
    }

    private static Optional<Double> integer(JsonNode node) {
        return node.at("/literal/kind").asText().equals("INTEGER")
                ? Optional.of(
                        Double.parseDouble(node.at("/literal/text").asText().replace("_", "")))
                : Optional.empty();
    }

    private static boolean isSeries(String function) {
        return function.equals("range") || function.equals("generate_series");
    }

    /** The check goes around an argument. Around the call, it would not keep the optimiser from folding that. */
    @Override
    public Optional<ObjectNode> replace(ObjectNode node, JsonNode enclosing) {
        if (!isMetered(node)) {
            return Optional.empty();
        }
        JsonNode[] arguments = SyntaxTree.arguments(node).toArray(JsonNode[]::new);
        int position = isSeries(functionName(node)) ? 0 : countPosition(functionName(node));
        return bytes(functionName(node), arguments.length).map(bytes -> {
            String checked = "CASE WHEN " + METER + "(coalesce(" + bytes + ", 0)::DOUBLE) THEN _" + position + " END";
            node.withObject("/arguments/" + position)
                    .set("expression", SyntaxTemplate.expression(checked, parser, arguments));
            return node;
        });
    }

    private static int countPosition(String function) {
        return function.equals("equi_width_bins") ? 2 : 1;
    }

    /** SQL over the arguments _0, _1 and _2. Nothing for a call that the engine will refuse. */
    private static Optional<String> bytes(String function, int arguments) {
        String span = "8 * abs(" + MAGNITUDE.formatted("_1") + " - " + MAGNITUDE.formatted("_0") + ")";
        return Optional.ofNullable(
                switch ((isSeries(function) ? "range" : function.replace("array", "list")) + "/" + arguments) {
                    case "range/1" -> "8 * _0::DOUBLE";
                    case "range/2" -> span;
                    case "range/3" -> span + " / nullif(abs(" + MAGNITUDE.formatted("_2") + "), 0)";
                    case "repeat/2" -> "strlen(_0::VARCHAR) * _1::DOUBLE";
                    case "lpad/3", "rpad/3" -> "4 * _1::DOUBLE";
                    case "list_resize/2" -> "16 * _1::DOUBLE";
                    case "list_resize/3" -> "(16 + strlen(concat(_2::VARCHAR))) * _1::DOUBLE";
                    case "equi_width_bins/4" -> "8 * _2::DOUBLE";
                    default -> null;
                });
    }
}
