package io.hdmcp.query.export;

import static java.util.Objects.requireNonNull;

import io.hdmcp.segment.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;

/**
 * The private folders that hold exports made over stdio. They are siblings of the processes' spill folders, and outlive
 * their process, because an MCP host may end the process as soon as it has the answer.
 *
 * <p>The methods block. Each takes the path of any file in this process's spill folder, and locates the folders from
 * it.
 */
final class LocalExportFolders {
    static final Duration LIFETIME = Duration.ofHours(24);
    static final String NAME_PREFIX = "hd-mcp-export-";

    private LocalExportFolders() {}

    /** Moves the file to a new export folder, and returns its new path. */
    static Path moveOut(Path spillFile, String name) throws IOException {
        Path folder = PrivateFiles.restrict(Files.createTempDirectory(spillParentOf(spillFile), NAME_PREFIX));
        return PrivateFiles.restrict(Files.move(spillFile, folder.resolve(name)));
    }

    /** Returns the total size of this OS user's exports, from any process. Each counts as at least {@code minBytes}. */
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
