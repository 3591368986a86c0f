package io.hdmcp.query.export;

import static java.util.Objects.requireNonNull;

import io.hdmcp.segment.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** The private folders that hold exports over stdio. They outlast the process, which a host may end as soon as it has the answer. Its methods block. */
final class LocalExportFolders {
    static final Duration LIFETIME = Duration.ofHours(24);
    private static final String NAME_PREFIX = "hd-mcp-export-";

    private LocalExportFolders() {}

    /** Moves a file from the process's spill folder to a new folder beside that one, and gives its new path. */
    static Path moveOut(Path file, String name) throws IOException {
        Path folder = PrivateFiles.restrict(Files.createTempDirectory(spillParentOf(file), NAME_PREFIX));
        return PrivateFiles.restrict(Files.move(file, folder.resolve(name)));
    }

    /** Deletes the folders of any process of this user that have expired. {@code file} is any path in our spill folder. */
    static void deleteExpired(Path file) {
        for (Path folder : PrivateFiles.list(spillParentOf(file), NAME_PREFIX + "*")) {
            if (PrivateFiles.haveSameOwner(folder, requireNonNull(file.getParent()))
                    && PrivateFiles.isOlderThan(folder, LIFETIME)) {
                PrivateFiles.delete(folder);
            }
        }
    }

    /** Deletes an export's file, and its folder if that is one of these. */
    static void delete(Path file) {
        Path folder = requireNonNull(file.getParent());
        PrivateFiles.delete(String.valueOf(folder.getFileName()).startsWith(NAME_PREFIX) ? folder : file);
    }

    private static Path spillParentOf(Path file) {
        return requireNonNull(requireNonNull(file.getParent()).getParent());
    }
}
