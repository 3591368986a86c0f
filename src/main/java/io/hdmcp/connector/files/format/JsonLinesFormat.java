package io.hdmcp.connector.files.format;

import java.util.List;

/** One JSON object a line. */
public final class JsonLinesFormat implements TextFormat {
    /** The first line may be the end of one that was cut when the log was rotated. */
    public static boolean matches(List<Line> head) {
        List<String> lines = head.stream()
                .map(line -> line.text().strip())
                .filter(line -> !line.startsWith("#") && !line.startsWith("//"))
                .toList();
        return !lines.isEmpty()
                && (lines.get(0).startsWith("{")
                        || 2
                                        * lines.stream()
                                                .filter(line -> line.startsWith("{\"") && line.endsWith("}"))
                                                .count()
                                >= lines.size());
    }

    @Override
    public String name() {
        return "JSON lines";
    }

    @Override
    public boolean isRecord(LineReader line) {
        return !line.containsOnly(" \t")
                && !line.startsWith('#')
                && !(line.startsWith('/') && line.text().startsWith("//"));
    }

    @Override
    public Parser newParser(RecordBuffer out) {
        return new JsonRecordParser(out);
    }

    @Override
    public boolean marksItsEnd() {
        return true;
    }
}
