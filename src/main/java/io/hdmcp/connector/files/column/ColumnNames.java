package io.hdmcp.connector.files.column;

import java.util.regex.Pattern;

/** What a column's name suggests about its values. */
public final class ColumnNames {
    /** With its position, the name of a column that has none. */
    public static final String UNNAMED_PREFIX = "column";

    private static final Pattern QUANTITY = Pattern.compile(
            "(?i).*(bytes|octets|packets|pkts).*|(.*_)?([io]byt|[io]pkt|count|size|length|duration|rate|score)");
    private static final Pattern LABEL =
            Pattern.compile("(?i).*(port|id|proto|protocol|code|name|user|version|flags)|pr|[sd]p");
    private static final Pattern PORT = Pattern.compile("(?i).*port|[sd]pt?");
    private static final Pattern ADDRESS = Pattern.compile(
            "(?i)(.*_)?(ip|ipv[46]|src|dst|[sd]a)|.*(addr|address|(src|dst|dest|source|client|server|remote)ip)|ip_.*");
    /** Not every name that ends in "time": a response time in nanoseconds looks like a Unix time. */
    private static final Pattern INSTANT = Pattern.compile(
            "(?i)((.*_)?(flow|time|timestamp)?_?(start|end|stop|first|last|seen|received|arrival|created|updated|firstseen|lastseen)_?(time|ts|at|date)?"
                    + "|.*timestamp|.*_ts|ts|te|time|[sel]time|epoch|event_?time)_?([mun]s|(milli|micro|nano)?seconds|utc)?");

    private ColumnNames() {}

    public static boolean isQuantity(String name) {
        return QUANTITY.matcher(name).matches();
    }

    /** Whether the values may be names or numbers, whose order means nothing. */
    public static boolean isLabel(String name) {
        return LABEL.matcher(name).matches();
    }

    static boolean isPort(String name) {
        return PORT.matcher(name).matches();
    }

    public static boolean isAddress(String name) {
        return ADDRESS.matcher(name).matches();
    }

    /** Whether a number in the column may be a Unix time. */
    public static boolean isInstant(String name) {
        return INSTANT.matcher(name).matches();
    }
}
