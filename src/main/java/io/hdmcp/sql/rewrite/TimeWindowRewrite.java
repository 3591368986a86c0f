package io.hdmcp.sql.rewrite;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Expands the functions that depend on the query's time window: window_start(), window_end() and spread(). */
public final class TimeWindowRewrite implements Rewriter.Rule {
    /**
     * The operands are the window's start and end, then the flow's start and end, its amount and the width of a bucket.
     * A flow with no duration lies wholly in one bucket. A lateral join would be easier to read, but takes thirty times
     * as long.
     */
    private static final String SPREAD =
            """
            unnest(list_transform(
              range(time_bucket(_5, greatest(_2, _0)), least(greatest(_2, _3) + INTERVAL 1 MICROSECOND, _1), _5),
              lambda hd_bucket: {
                bucket: hd_bucket,
                amount: _4 * coalesce(greatest(0, epoch(least(_3, hd_bucket + _5, _1) - greatest(_2, hd_bucket, _0)))
                  / nullif(greatest(0, epoch(_3 - _2)), 0), 1)}), recursive := true)""".replaceAll("_[0-3]", "$0::TIMESTAMP").replace("_5", "_5::INTERVAL");

    private final TimeWindow window;
    private final SqlParser parser;

    public TimeWindowRewrite(TimeWindow window, SqlParser parser) {
        this.window = window;
        this.parser = parser;
    }

    @Override
    public Optional<ObjectNode> replace(ObjectNode node, JsonNode enclosing) {
        return switch (SyntaxTree.functionName(node)) {
            case "window_start" -> Optional.of(time(window.start()));
            case "window_end" -> Optional.of(time(window.end()));
            case "spread" -> Optional.of(spread(SyntaxTree.arguments(node), enclosing));
            default -> Optional.empty();
        };
    }

    private ObjectNode spread(List<JsonNode> arguments, JsonNode enclosing) {
        if (arguments.size() != 4 || !(enclosing.isMissingNode() || SyntaxTree.isClass(enclosing, "SUBQUERY"))) {
            throw misusedSpread();
        }
        return SyntaxTemplate.expression(
                SPREAD,
                parser,
                Stream.concat(Stream.of(time(window.start()), time(window.end())), arguments.stream())
                        .toArray(JsonNode[]::new));
    }

    public static Failure misusedSpread() {
        return new Failure(
                INVALID_SQL,
                "spread takes four arguments, and stands alone in a SELECT list. Write SELECT bucket, sum(amount) FROM"
                        + " (SELECT spread(ts, end_ts, bytes, INTERVAL 5 MINUTE) FROM conn_flows) GROUP BY bucket.");
    }

    private ObjectNode time(@Nullable Long seconds) {
        return seconds == null
                ? SyntaxTemplate.expression("NULL::TIMESTAMP", parser)
                : SyntaxTemplate.expression(
                        "_0::TIMESTAMPTZ::TIMESTAMP",
                        parser,
                        SyntaxTemplate.stringLiteral(
                                Instant.ofEpochSecond(seconds).toString(), parser));
    }
}
