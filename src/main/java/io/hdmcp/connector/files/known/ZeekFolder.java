package io.hdmcp.connector.files.known;

import io.hdmcp.connector.files.format.InputFile;
import io.hdmcp.model.SqlNames;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Sorts the files of a folder by the kind of Zeek log that they are, as zeekctl leaves them. One thread uses it at a time. */
public final class ZeekFolder {
    /** The kind given to the files in a Zeek folder that are not logs. */
    public static final String OTHER = "other";

    /** What zeekctl keeps among the logs. None of them is a table. */
    private static final Pattern REPORT = Pattern.compile("(conn-summary|stderr|stdout|prof|debug)\\..*");

    private static final Pattern LOG_NAME = Pattern.compile(
            "(?s)(?:[^a-zA-Z]*)([a-zA-Z][a-zA-Z\\d]*+(?:[_-][a-zA-Z][a-zA-Z\\d]*+)*+).*\\.(log|json)\\b.*");
    private static final Pattern DATE_OR_ID = Pattern.compile("[\\da-f]{8,}|(?<![a-zA-Z\\d])\\d+");
    private static final Pattern JSON_PATH = Pattern.compile("\"_path\"\\s*:\\s*\"([^\"]+)\"");
    private static final Pattern JSON_KEY = Pattern.compile("\"([\\w.]+)\"\\s*:");

    /** By paths without their dates. Opening every one of many thousands of files would slow each start. */
    private Map<String, Optional<String>> kindByPattern = new HashMap<>();

    /** The kind of each file, without zeekctl's reports and the files that are still empty. It is empty if none is a Zeek log. */
    public Map<Path, String> kindsOf(List<Path> files) {
        Map<String, Optional<String>> known = kindByPattern;
        kindByPattern = new HashMap<>();
        Map<Path, String> kinds = new LinkedHashMap<>();
        boolean hasZeekLog = false;
        for (Path file : files) {
            String name = String.valueOf(file.getFileName());
            String pattern = DATE_OR_ID.matcher(file.toString()).replaceAll("0");
            Optional<String> kind = known.get(pattern);
            if (kind == null && !REPORT.matcher(name).matches()) {
                String head = headOf(file);
                if (head != null && !head.contains("\n") && head.length() < 1000) {
                    continue;
                }
                kind = head == null ? Optional.empty() : kindByContent(file, head);
                // A file that cannot be read says nothing about the others of its name, and nor does a header that is
                // half written.
                if (head != null && (kind.isPresent() || !head.startsWith("#sep"))) {
                    known.put(pattern, kind);
                }
            }
            if (kind != null) {
                Optional.ofNullable(known.get(pattern)).ifPresent(found -> kindByPattern.put(pattern, found));
                hasZeekLog |= kind.isPresent();
                kinds.put(file, kind.orElseGet(() -> kindByName(file).orElse(OTHER)));
            }
        }
        return hasZeekLog ? kinds : Map.of();
    }

    private static @Nullable String headOf(Path file) {
        try (InputFile content = new InputFile(file)) {
            return content.head();
        } catch (IOException unreadable) {
            // The import of its dataset meets the same fault, and reports it.
            return null;
        }
    }

    private static Optional<String> kindByContent(Path file, String head) {
        if (ZeekTsv.isHeader(head)) {
            return head.lines()
                    .filter(line -> line.startsWith("#path"))
                    .map(line -> SqlNames.identifier(line.substring(Math.min(line.length(), "#path ".length()))))
                    .filter(kind -> !kind.isEmpty())
                    .findFirst()
                    .or(() -> head.contains("#fields")
                            ? kindByName(file).or(() -> Optional.of(OTHER))
                            : Optional.empty());
        }
        Set<String> keys = JSON_KEY.matcher(head)
                .results()
                .map(key -> SqlNames.foldCase(SqlNames.identifier(key.group(1))))
                .collect(Collectors.toSet());
        if (!head.startsWith("{") || !(Formats.recognize(keys) instanceof Zeek zeek)) {
            return Optional.empty();
        }
        return JSON_PATH
                .matcher(head)
                .results()
                .findFirst()
                .map(path -> SqlNames.identifier(path.group(1)))
                // Packages add logs with a standard log's columns, such as conn_long.
                .or(() -> kindByName(file)
                        .filter(kind -> List.of(kind.split("_", -1)).contains(zeek.kind)))
                .or(() -> Optional.of(zeek.kind).filter(kind -> !kind.isEmpty()))
                .or(() -> kindByName(file))
                .or(() -> Optional.of(OTHER));
    }

    private static Optional<String> kindByName(Path file) {
        // A file whose name is only a date has its kind in its folder's.
        String own = String.valueOf(file.getFileName());
        Path folder = file.getParent();
        Matcher name = LOG_NAME.matcher(
                folder == null || LOG_NAME.matcher(own).matches() ? own : folder.getFileName() + "." + own);
        return name.matches() ? Optional.of(SqlNames.foldCase(SqlNames.identifier(name.group(1)))) : Optional.empty();
    }
}
