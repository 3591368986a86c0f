package io.hdmcp.segment;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** File operations for folders that hold records, which only the user may read. */
public final class PrivateFiles {
    private static final Logger LOG = LoggerFactory.getLogger(PrivateFiles.class);

    private PrivateFiles() {}

    /** Creates the folder if it is missing, and closes it to other users. Its parent must exist. */
    public static Path createFolder(Path folder) throws IOException {
        try {
            Files.createDirectory(folder);
        } catch (FileAlreadyExistsException present) {
            if (!Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)) {
                throw present;
            }
        }
        return restrict(folder);
    }

    /**
     * Creates a missing parent as a private folder. An existing parent keeps its permissions, because it may be shared,
     * as the temp folder is.
     */
    public static void createParentIfMissing(Path path) throws IOException {
        Path parent = requireNonNull(path.toAbsolutePath().getParent());
        if (!Files.isDirectory(parent)) {
            restrict(Files.createDirectories(parent));
        }
    }

    /**
     * Makes the path accessible only to its owner. Does nothing on Windows, where a file inherits the permissions of
     * the user's profile.
     */
    public static Path restrict(Path path) throws IOException {
        PosixFileAttributeView posix = Files.getFileAttributeView(path, PosixFileAttributeView.class);
        if (posix != null) {
            posix.setPermissions(PosixFilePermissions.fromString(Files.isDirectory(path) ? "rwx------" : "rw-------"));
        }
        return path;
    }

    /** The folder's entries that match {@code glob}. A folder that cannot be listed has none. */
    public static List<Path> list(Path folder, String glob) {
        List<Path> found = new ArrayList<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder, glob)) {
            entries.forEach(found::add);
        } catch (IOException absent) {
            LOG.debug("Could not list {}", folder, absent);
        }
        return found;
    }

    /** Returns why a write failed, without the path, so that the reason can be shown to a caller. */
    public static String reasonOf(IOException failed) {
        String reason = failed instanceof FileSystemException named ? named.getReason() : failed.getMessage();
        return requireNonNullElse(reason, "it is missing or not writable");
    }

    /** Whether both paths exist and have the same owner. Symbolic links are not followed. */
    public static boolean haveSameOwner(Path one, Path other) {
        try {
            return Files.getOwner(one, LinkOption.NOFOLLOW_LINKS)
                    .equals(Files.getOwner(other, LinkOption.NOFOLLOW_LINKS));
        } catch (IOException absent) {
            return false;
        }
    }

    /** Whether the path was last modified more than {@code age} ago. False if it does not exist. */
    public static boolean isOlderThan(Path path, Duration age) {
        long modified = path.toFile().lastModified();
        return modified != 0 && System.currentTimeMillis() - modified > age.toMillis();
    }

    /** Deletes a file or a whole folder. Another process may be deleting it too, so a failure is only logged. */
    public static void delete(Path path) {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            list(path, "*").forEach(PrivateFiles::delete);
        }
        try {
            Files.deleteIfExists(path);
        } catch (IOException kept) {
            LOG.debug("Could not delete {}", path, kept);
        }
    }
}
