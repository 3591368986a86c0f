package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNull;

import io.hdmcp.connector.files.format.InputFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.zip.CRC32C;

/**
 * Finds the files whose content is all at the start of another. Rotation makes them: a log and its compressed form, or
 * its copy, lie side by side until the first is removed or emptied.
 */
final class DuplicateFiles {
    private DuplicateFiles() {}

    /** For each such file, the one that has its content. */
    static Map<Path, Path> find(List<ImportedFile> files) throws IOException {
        Map<Path, Path> originals = new TreeMap<>();
        Map<Integer, List<ImportedFile>> byFirstRecord = files.stream()
                .filter(file -> file.segments().anyMatch(segment -> segment.rows() > 0))
                .sorted(Comparator.comparingLong(ImportedFile::length).reversed())
                .collect(Collectors.groupingBy(ImportedFile::firstRecordHash));
        for (List<ImportedFile> group : byFirstRecord.values()) {
            NavigableSet<Long> lengths =
                    group.stream().skip(1).map(ImportedFile::length).collect(Collectors.toCollection(TreeSet::new));
            Map<List<Long>, Path> starts = new HashMap<>();
            for (ImportedFile file : group) {
                NavigableSet<Long> within = lengths.headSet(file.length(), true);
                addChecksums(file, within);
                Path original =
                        starts.get(List.of(file.length(), file.checksums().getOrDefault(file.length(), -1L)));
                if (original != null) {
                    originals.put(file.listed().path(), original);
                } else {
                    within.forEach(length -> starts.putIfAbsent(
                            List.of(length, requireNonNull(file.checksums().get(length))),
                            file.listed().path()));
                }
            }
        }
        return originals;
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
}
