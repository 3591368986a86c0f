package io.hdmcp.connector.files.format;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Heuristics that distinguish a line of column names from a data row or a title. */
final class HeaderHeuristics {
    private static final Pattern COMMON_COLUMN_NAME = Pattern.compile(
            "(?i)(.*[ _-])?(ts|time|timestamp|date|id|ip|mac|addr|address|prefix|cidr|subnet|net|network|port|proto|protocol|service"
                    + "|(host|user|file)?name|host|server|computer|device|asset|domain|fqdn|url|uri|path|user|account|owner|email|role|indicator|ioc|hash|md5|sha1|sha256|ja[34]|cve"
                    + "|country|site|zone|location|key|value|type|category|label|tag|code|status|action|description|comment)(e?s)?");

    /** Matches a boolean, a prefix, a MAC address, or text that contains a time of day or a year. */
    private static final Pattern OTHER_VALUE = Pattern.compile(
            "(?is)true|false|[\\da-f.:]+/\\d+|\\p{XDigit}{2}([:-]\\p{XDigit}{2}){5}|.*(\\d:\\d\\d|\\b(19|20)\\d\\d\\b).*");

    private HeaderHeuristics() {}

    static boolean hasCommonColumnName(HeaderLine line) {
        return line.cells().stream()
                .anyMatch(cell -> COMMON_COLUMN_NAME
                        .matcher(cell.replaceFirst("^#+", "").replaceAll("(?<=\\p{Ll})(?=\\p{Lu})", "_"))
                        .matches());
    }

    /**
     * Returns whether the line looks different from the rows {@code below}. If those rows hold only words, the line
     * must contain a common column name.
     */
    static boolean differsFromRows(HeaderLine line, List<HeaderLine> below) {
        return below.isEmpty()
                || (!hasValues(line)
                        && 2
                                        * below.stream()
                                                .filter(HeaderHeuristics::hasValues)
                                                .count()
                                >= below.size())
                || (hasCommonColumnName(line) && below.stream().noneMatch(row -> isSimilar(line.cells(), row.cells())));
    }

    private static boolean hasValues(HeaderLine row) {
        return row.hasValues() || row.cells().stream().anyMatch(OTHER_VALUE.asMatchPredicate());
    }

    /**
     * Returns whether two lines look like rows of one table, such as a list of indicators and their types: in some
     * column they have the same value, or both have something like a domain, an email address or a URL.
     */
    private static boolean isSimilar(List<String> first, List<String> row) {
        return IntStream.range(0, Math.min(first.size(), row.size()))
                .anyMatch(i -> Stream.of(first.get(i), row.get(i)).allMatch(cell -> cell.matches("\\S+[.@/]\\S+"))
                        || (!row.get(i).isEmpty() && first.get(i).equals(row.get(i))));
    }
}
