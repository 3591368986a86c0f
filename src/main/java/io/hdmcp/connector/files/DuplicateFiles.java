package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNull;

import io.hdmcp.connector.files.format.InputFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * The files whose whole content is a prefix of another file. Log rotation creates them: a log and its copy or
 * compressed form both exist until the original is removed or truncated. Two devices may also log identical lines, so a
 * file counts as a copy only if its name also suggests one.
 *
 * @param copies maps each file that is left out to the file that has its content
 * @param lookalikes the same mapping for files that are still counted, because their names do not suggest a copy
 */
record DuplicateFiles(Map<Path, Path> copies, Map<Path, Path> lookalikes) {
    static final DuplicateFiles NONE = new DuplicateFiles(Map.of(), Map.of());

    private static final Pattern COMPRESSION = Pattern.compile("(?i)\\.(gz|zstd?)(?=$|\\.)");
    /**
     * What rotation or a file manager adds to a name: log.1, log-20260301, conn.10:00:00-11:00:00.log, log.bak, a
     * (1).csv.
     */
    private static final Pattern COPY_SUFFIX = Pattern.compile(
            "(?i)\\.\\d+(?=$|\\.)|[._-]\\d[\\d:_T-]{5,}+Z?(?=$|\\.)|\\.(bak|old|orig)$| ?\\(\\d+\\)| (- )?copy( \\d+)?");

    /** Limits the comparisons for each file, so that many files with the same content do not take quadratic time. */
    private static final int MAX_COMPARED = 100;

    static DuplicateFiles find(List<ImportedFile> files) throws IOException {
        DuplicateFiles found = new DuplicateFiles(new TreeMap<>(), new TreeMap<>());
        Map<Integer, List<ImportedFile>> byFirstRecord = files.stream()
                .filter(ImportedFile::hasRows)
                .sorted(Comparator.comparingLong(ImportedFile::length).reversed())
                .collect(Collectors.groupingBy(ImportedFile::firstRecordHash));
        for (List<ImportedFile> group : byFirstRecord.values()) {
            NavigableSet<Long> lengths =
                    group.stream().skip(1).map(ImportedFile::length).collect(Collectors.toCollection(TreeSet::new));
            Map<List<Long>, List<Path>> byStart = new HashMap<>();
            for (ImportedFile file : group) {
                Path path = file.listed().path();
                NavigableSet<Long> within = lengths.headSet(file.length(), true);
                addChecksums(file, within);
                List<Path> alike = byStart.getOrDefault(
                        List.of(file.length(), file.checksums().getOrDefault(file.length(), -1L)), List.of());
                Optional<Path> original = alike.subList(Math.max(0, alike.size() - MAX_COMPARED), alike.size()).stream()
                        .filter(other -> areNamedAsCopies(path, other))
                        .findFirst();
                if (original.isPresent()) {
                    found.copies.put(path, original.get());
                } else {
                    alike.stream().findFirst().ifPresent(other -> found.lookalikes.put(path, other));
                    within.forEach(length -> byStart.computeIfAbsent(
                                    List.of(
                                            length,
                                            requireNonNull(file.checksums().get(length))),
                                    first -> new ArrayList<>())
                            .add(path));
                }
            }
        }
        return found;
    }

    private static boolean areNamedAsCopies(Path one, Path other) {
        String first = withoutCompression(one);
        String second = withoutCompression(other);
        if (first.equals(second)) {
            return Objects.equals(one.getParent(), other.getParent());
        }
        String log = COPY_SUFFIX.matcher(first).replaceAll("");
        // Two numbered files may come from two devices, so one name must be the plain log name. The exception is when
        // only one file is compressed, because compression may change the suffix, as in Zeek's archive.
        return isSameLog(one, other)
                && (first.equals(log) || second.equals(log) || isCompressed(one) != isCompressed(other));
    }

    /** Whether the names differ only by what rotation and compression add. */
    static boolean isSameLog(Path one, Path other) {
        return COPY_SUFFIX
                .matcher(withoutCompression(one))
                .replaceAll("")
                .equals(COPY_SUFFIX.matcher(withoutCompression(other)).replaceAll(""));
    }

    private static String withoutCompression(Path file) {
        return COMPRESSION.matcher(String.valueOf(file.getFileName())).replaceAll("");
    }

    private static boolean isCompressed(Path file) {
        return COMPRESSION.matcher(String.valueOf(file.getFileName())).find();
    }

    private static void addChecksums(ImportedFile file, NavigableSet<Long> lengths) throws IOException {
        file.checksums().keySet().retainAll(lengths);
        if (file.checksums().size() == lengths.size()) {
            return;
        }
        try (InputFile content = new InputFile(file.listed().path());
                InputStream bytes = content.openAt(0)) {
            CRC32C checksum = new CRC32C();
            long offset = 0;
            for (long length : lengths) {
                file.checksums().put(length, InputFile.checksum(bytes, length - offset, checksum));
                offset = length;
            }
        }
    }

    Stream<String> notes() {
        return Stream.concat(
                copies.entrySet().stream()
                        .map(copy -> copy.getKey().getFileName() + " is not counted, because "
                                + copy.getValue().getFileName() + " has all its lines."),
                lookalikes.entrySet().stream()
                        .map(copy -> copy.getValue() + " has all the lines of " + copy.getKey()
                                + ". Both are counted, because their names do not suggest that one is a copy."));
    }
}
