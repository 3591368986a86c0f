package io.hdmcp.sql.parse;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Adds a placeholder list of values to each column of a PIVOT's ON clause that has no list, because DuckDB returns no
 * syntax tree for such a PIVOT. This class only has to be right for valid SQL, because its output is parsed and guarded
 * like any other SQL.
 */
public final class PivotPlaceholders {
    /** DuckDB's parser reads this placeholder as the name of an enum type. */
    private static final String PLACEHOLDER = "hd_pivot_values";

    private static final Pattern TOKEN = Pattern.compile(SqlPreprocessor.TOKEN + "|\\S");
    private static final Set<String> OPENERS = Set.of("(", "[", "{", "case");
    private static final Set<String> CLOSERS = Set.of(")", "]", "}", "end");
    private static final Set<String> CLAUSES_AFTER_ON =
            Set.of("using", "group", "order", "limit", "offset", "union", "except", "intersect", ";");

    private final StringBuilder out = new StringBuilder();
    private final Deque<Level> levels = new ArrayDeque<>(List.of(new Level()));

    /** The scanner's state within one pair of brackets. */
    private static final class Level {
        boolean isInSource;
        /** The number of joins in the PIVOT's source whose own ON or USING has not been reached yet. */
        int openJoins;
        /** Where the current column of the ON clause begins in the output, or -1 outside that clause. */
        int columnStart = -1;

        boolean columnHasList;
    }

    private PivotPlaceholders() {}

    public static boolean isPlaceholder(JsonNode pivotColumn) {
        return pivotColumn.path("pivot_enum").asText().equals(PLACEHOLDER);
    }

    public static String insertInto(String sql) {
        PivotPlaceholders writer = new PivotPlaceholders();
        int copiedTo = 0;
        for (Matcher token = TOKEN.matcher(sql); token.find(); copiedTo = token.end()) {
            writer.add(token.group().toLowerCase(Locale.ROOT), sql.substring(copiedTo, token.end()));
        }
        writer.endColumn(writer.levels.element());
        return writer.out.toString();
    }

    private void add(String word, String text) {
        Level level = levels.element();
        boolean startsColumn = word.equals(",") && level.columnStart >= 0;
        if (startsColumn || CLOSERS.contains(word) || CLAUSES_AFTER_ON.contains(word)) {
            endColumn(level);
        }
        out.append(text);
        if (OPENERS.contains(word)) {
            levels.push(new Level());
        } else if (CLOSERS.contains(word) && levels.size() > 1) {
            levels.pop();
        } else if (word.equals("pivot") || word.equals("pivot_wider")) {
            level.isInSource = true;
        } else if (word.equals("for")) {
            // This is the form "t PIVOT (... FOR ...)", which has no ON clause.
            levels.stream().skip(1).findFirst().ifPresent(outer -> outer.isInSource = false);
        } else if (level.isInSource && word.equals("join")) {
            level.openJoins++;
        } else if (level.isInSource && (word.equals("on") || word.equals("using"))) {
            level.isInSource = level.openJoins > 0;
            level.openJoins = Math.max(0, level.openJoins - 1);
            startsColumn = !level.isInSource && word.equals("on");
        }
        level.columnHasList = !startsColumn && (level.columnHasList || word.equals("in"));
        if (startsColumn) {
            level.columnStart = out.length();
        }
    }

    private void endColumn(Level level) {
        if (level.columnStart >= 0 && !level.columnHasList) {
            // The line break ends any trailing SQL comment, which would otherwise swallow the placeholder.
            out.insert(level.columnStart, " (").append("\n) IN " + PLACEHOLDER + " ");
        }
        level.columnStart = -1;
    }
}
