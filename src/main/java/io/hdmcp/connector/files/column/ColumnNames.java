package io.hdmcp.connector.files.column;

import java.util.regex.Pattern;

/** What a column's name suggests about its values. */
public final class ColumnNames {
    /** An unnamed column is named with this prefix and its position, such as column3. */
    public static final String UNNAMED_PREFIX = "column";

    private static final Pattern QUANTITY = Pattern.compile(
            "(?i).*(bytes|octets|packets|pkts).*|(.*_)?([io]byt|[io]pkt|count|size|length|duration|rate|score)");
    private static final Pattern LABEL =
            Pattern.compile("(?i).*(port|id|proto|protocol|code|name|user|version|flags)|pr|[sd]p");
    private static final Pattern PORT =
            Pattern.compile("(?i)(.*_|[sd]|src|dst|dest|source|destination|local|remote)?port|[sd]pt?");
    private static final Pattern ID = Pattern.compile("(?i:(.*_)?id)|.*[a-z]I[dD]");
    private static final Pattern CODE = Pattern.compile("(?i).*(account|zip|serial|phone).*");
    private static final Pattern ENDPOINT = Pattern.compile("(?i).*(src|dst|dest|source|client|server|remote).*|[sd]a");
    private static final Pattern ADDRESS = Pattern.compile(
            "(?i)(.*_)?(ip|ipv[46]|src|dst|[sd]a)|.*(addr|address|(src|dst|dest|source|client|server|remote)ip)|ip_.*");
    /**
     * Matches the names of points in time, such as end_time and last_seen. It does not match every name that ends in
     * "time", because a response time in nanoseconds looks like a Unix time.
     */
    private static final Pattern INSTANT = Pattern.compile(
            "(?i)(((.*_)?(flow|time|timestamp|session|conn|event|interval|period)_?)?(start|end|stop|first|last)"
                    + "|(.*_)?(start|end|stop|first|last)_?(time|ts|at|date)|.*(seen|received|arrival|created|updated)_?(time|ts|at|date)?"
                    + "|.*timestamp|.*_ts|ts|te|time|[sel]time|epoch|event_?time)_?([mun]s|(milli|micro|nano)?seconds|utc)?");

    private ColumnNames() {}

    public static boolean isQuantity(String name) {
        return QUANTITY.matcher(name).matches();
    }

    /**
     * Whether the column holds identifiers, such as ports or user names, which may be words or numbers and are not
     * quantities.
     */
    public static boolean isLabel(String name) {
        return LABEL.matcher(name).matches();
    }

    static boolean isPort(String name) {
        return PORT.matcher(name).matches();
    }

    /** Whether a number with a fraction can only be a mistake here. */
    static boolean isWholeNumber(String name) {
        return isPort(name) || ID.matcher(name).matches();
    }

    /** Whether a number with a leading zero is to be expected here. */
    static boolean isCode(String name) {
        return (isLabel(name) && !isPort(name)) || CODE.matcher(name).matches();
    }

    /** Whether the column is the source or destination address of a packet or flow, and so never holds a prefix. */
    static boolean isEndpoint(String name) {
        return isAddress(name) && ENDPOINT.matcher(name).matches();
    }

    public static boolean isAddress(String name) {
        return ADDRESS.matcher(name).matches();
    }

    /** Whether a number in the column may be a Unix time. */
    public static boolean isInstant(String name) {
        return INSTANT.matcher(name).matches();
    }
}
