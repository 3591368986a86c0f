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

/** Classifies the files in a folder of Zeek logs, as zeekctl writes it, by kind of log. Not thread-safe. */
public final class ZeekFolder {
    /** The kind given to the files in a Zeek folder that are not logs. */
    public static final String OTHER = "other";

    /** Matches the reports and diagnostic output that zeekctl keeps among the logs. None of them is tabular. */
    private static final Pattern REPORT = Pattern.compile("(conn-summary|stderr|stdout|prof|debug)\\..*");

    private static final Pattern LOG_NAME = Pattern.compile(
            "(?s)(?:[^a-zA-Z]*)([a-zA-Z][a-zA-Z\\d]*+(?:[_-][a-zA-Z][a-zA-Z\\d]*+)*+).*\\.(log|json)\\b.*");
    private static final Pattern DATE_OR_ID = Pattern.compile("[\\da-f]{8,}|(?<![a-zA-Z\\d])\\d+");
    private static final Pattern JSON_PATH = Pattern.compile("\"_path\"\\s*:\\s*\"([^\"]+)\"");
    private static final Pattern JSON_KEY = Pattern.compile("\"([\\w.]+)\"\\s*:");

    /**
     * Caches kinds by path, with dates and ids masked, because opening each of many thousands of files would slow
     * startup.
     */
    private Map<String, Optional<String>> kindByPattern = new HashMap<>();

    /**
     * Returns the kind of each file, omitting zeekctl's reports and files that have no complete line yet. The map is
     * empty if no file is a Zeek log.
     */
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
                // An unreadable file or a half-written header says nothing about other files with the same path
                // pattern, so its result is not cached.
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
            // Importing the file hits the same error, and reports it.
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
                // The file's name wins here, because Zeek packages add logs with a standard log's columns, such as
                // conn_long.
                .or(() -> kindByName(file)
                        .filter(kind -> List.of(kind.split("_", -1)).contains(zeek.kind)))
                .or(() -> Optional.of(zeek.kind).filter(kind -> !kind.isEmpty()))
                .or(() -> kindByName(file))
                .or(() -> Optional.of(OTHER));
    }

    private static Optional<String> kindByName(Path file) {
        // If the file's name is only a date, the kind comes from its folder's name.
        String own = String.valueOf(file.getFileName());
        Path folder = file.getParent();
        Matcher name = LOG_NAME.matcher(
                folder == null || LOG_NAME.matcher(own).matches() ? own : folder.getFileName() + "." + own);
        return name.matches() ? Optional.of(SqlNames.foldCase(SqlNames.identifier(name.group(1)))) : Optional.empty();
    }
}
