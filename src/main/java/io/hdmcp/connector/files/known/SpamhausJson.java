package io.hdmcp.connector.files.known;

import io.hdmcp.connector.files.format.LineReader;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Spamhaus's DROP lists as JSON lines, which end with a line about the list itself. */
final class SpamhausJson extends KnownFormat {
    private static final Pattern METADATA = Pattern.compile("\\s*\\{\\s*\"type\"\\s*:\\s*\"metadata\"");

    SpamhausJson() {
        super("a block list", "", """
                cidr | TEXT | A listed prefix. Join with address <<= cidr.
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return (columns.contains("cidr") || columns.contains("asname"))
                && (columns.contains("rir") || columns.containsAll(List.of("type", "timestamp")));
    }

    @Override
    public boolean isTrailer(LineReader line) {
        return METADATA.matcher(line.text()).lookingAt();
    }
}
