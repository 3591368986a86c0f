package io.hdmcp.connector.files.format;

import java.util.List;

/** One JSON object per line. */
public final class JsonLinesFormat implements TextFormat {
    /** Tolerates a first line that is not JSON, because log rotation may have cut off its start. */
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
    public boolean isSelfDelimiting() {
        return true;
    }
}
