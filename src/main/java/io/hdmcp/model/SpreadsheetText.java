package io.hdmcp.model;

import java.util.regex.Pattern;

/** Keeps a spreadsheet from running text in a CSV file as a formula, by putting an apostrophe before it. */
public final class SpreadsheetText {
    // The patterns mean the same in Java and in DuckDB.
    private static final String FORMULA = "(?s)^([\\t\\r]|\\s*[-=+@].)";
    private static final String NEGATIVE_NUMBER = "-(\\d+(\\.\\d+)?([eE][-+]?\\d+)?|Infinity)";

    /**
     * Matches a formula after a semicolon, tab or line break, because a spreadsheet that splits at those characters
     * starts a new cell there even inside quotes. Only text that could call a function or a program matches, so that a
     * command line such as {@code a; -b} is unchanged.
     */
    private static final String INNER_FORMULA = "([;\\t\\r\\n])([ \"]*(?:=|[-+@][^;\\t\\r\\n]*[(|]))";

    private static final Pattern FORMULA_PATTERN = Pattern.compile(FORMULA);
    private static final Pattern NEGATIVE_NUMBER_PATTERN = Pattern.compile(NEGATIVE_NUMBER);
    private static final Pattern INNER_FORMULA_PATTERN = Pattern.compile(INNER_FORMULA);

    private SpreadsheetText() {}

    public static String escape(String text) {
        boolean isFormula = FORMULA_PATTERN.matcher(text).lookingAt()
                && !NEGATIVE_NUMBER_PATTERN.matcher(text).matches();
        return (isFormula ? "'" : "") + INNER_FORMULA_PATTERN.matcher(text).replaceAll("$1'$2");
    }

    /**
     * Returns SQL that applies {@link #escape} to {@code column}. A cheap first condition lets most values skip the
     * regular expressions.
     */
    public static String escapeSql(String column) {
        return """
                CASE WHEN %1$s < '0' OR (%1$s >= '=' AND %1$s < 'A') OR contains(%1$s, ';')
                  OR contains(%1$s, chr(9)) OR contains(%1$s, chr(10)) OR contains(%1$s, chr(13))
                THEN if(regexp_matches(%1$s, '%2$s') AND NOT regexp_full_match(%1$s, '%3$s'), chr(39), '')
                  || regexp_replace(%1$s, '%4$s', '\\1''\\2', 'g')
                ELSE %1$s END""".formatted(column, FORMULA, NEGATIVE_NUMBER, INNER_FORMULA);
    }
}
