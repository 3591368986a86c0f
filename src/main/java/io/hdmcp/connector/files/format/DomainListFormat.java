package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.connector.files.column.AddressParser;
import io.hdmcp.connector.files.column.DeclaredType;
import java.util.List;
import java.util.regex.Pattern;

/** A downloaded block list: comments, and then one domain or URL per line, with no header. */
public final class DomainListFormat implements TextFormat {
    private static final Pattern URL = Pattern.compile("[a-z]{2,10}://\\S+");

    /**
     * Requires the file to start with a comment or a URL, because a first line such as dns.qry.name could be a header.
     */
    public static boolean matches(List<Line> head) {
        List<String> entries = head.stream()
                .map(line -> line.text().strip())
                .filter(line -> !line.startsWith("#"))
                .toList();
        return !entries.isEmpty()
                && isEntry(entries.get(0))
                && (head.get(0).text().startsWith("#")
                        || URL.matcher(entries.get(0)).matches())
                && 10 * entries.stream().filter(DomainListFormat::isEntry).count() >= 9L * entries.size();
    }

    private static boolean isEntry(String line) {
        return URL.matcher(line).matches() || AddressParser.isHostNameOrMac(line);
    }

    @Override
    public String name() {
        return "a list of domains and URLs";
    }

    @Override
    public boolean isRecord(LineReader line) {
        return !line.containsOnly(" \t") && !line.startsWith('#');
    }

    @Override
    public Parser newParser(RecordBuffer out) {
        RecordBuffer.Column indicator = out.column("indicator", DeclaredType.TEXT);
        return (bytes, from, to) -> indicator.put(new String(bytes, from, to - from, UTF_8).strip());
    }
}
