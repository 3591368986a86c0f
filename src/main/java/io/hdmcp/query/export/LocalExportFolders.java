package io.hdmcp.query.export;

import static java.util.Objects.requireNonNull;

import io.hdmcp.segment.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;

/**
 * The private folders that hold exports over stdio, beside the spill folders of processes. They outlast their process, which a
 * host may end as soon as it has the answer. Its methods block, and take any path in this process's spill folder.
 */
final class LocalExportFolders {
    static final Duration LIFETIME = Duration.ofHours(24);
    static final String NAME_PREFIX = "hd-mcp-export-";

    private LocalExportFolders() {}

    /** Moves the file to a new folder, and gives its new path. */
    static Path moveOut(Path spillFile, String name) throws IOException {
        Path folder = PrivateFiles.restrict(Files.createTempDirectory(spillParentOf(spillFile), NAME_PREFIX));
        return PrivateFiles.restrict(Files.move(spillFile, folder.resolve(name)));
    }

    /** The size of the exports that any process of this user has made. Each counts as {@code minBytes} at least. */
    static long totalBytes(Path spillFile, long minBytes) {
        return folders(spillFile)
                .flatMap(folder -> PrivateFiles.list(folder, "*").stream())
                .mapToLong(file -> Math.max(minBytes, file.toFile().length()))
                .sum();
    }

    static void deleteExpired(Path spillFile) {
        folders(spillFile)
                .filter(folder -> PrivateFiles.isOlderThan(folder, LIFETIME))
                .forEach(PrivateFiles::delete);
    }

    private static Stream<Path> folders(Path spillFile) {
        return PrivateFiles.list(spillParentOf(spillFile), NAME_PREFIX + "*").stream()
                .filter(folder -> PrivateFiles.haveSameOwner(folder, requireNonNull(spillFile.getParent())));
    }

    private static Path spillParentOf(Path spillFile) {
        return requireNonNull(requireNonNull(spillFile.getParent()).getParent());
    }
}
