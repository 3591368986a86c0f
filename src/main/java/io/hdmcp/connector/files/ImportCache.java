package io.hdmcp.connector.files;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.segment.ProcessFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The folder that keeps imports between runs. It is private to the user, and has a {@link CacheEntry} for each dataset.
 */
final class ImportCache {
    static final String NAME_PREFIX = "hd-mcp-imports-";

    private static final Logger LOG = LoggerFactory.getLogger(ImportCache.class);

    /** Where the cache may be, in order of preference. */
    private final List<Path> candidates;

    ImportCache(List<Path> parents) {
        // The parent may be shared with other users, as the temp folder is.
        String name = NAME_PREFIX + SqlNames.identifier(System.getProperty("user.name"));
        this.candidates = parents.stream().map(parent -> parent.resolve(name)).toList();
    }

    /** Creates this process's folder in the first candidate location that is writable. */
    ProcessFolder open() {
        IOException lastFailure = null;
        for (Path root : candidates) {
            try {
                PrivateFiles.createParentIfMissing(root);
                if (Files.exists(root, LinkOption.NOFOLLOW_LINKS) && !isOurs(root)) {
                    throw new IOException(root + " belongs to another user");
                }
                return new ProcessFolder(PrivateFiles.createFolder(root));
            } catch (IOException unwritable) {
                lastFailure = unwritable;
            }
        }
        throw new SetupException(
                "Cannot create the import cache (" + lastFailure + "). Set HD_MCP_CACHE_DIR to a writable folder.");
    }

    /**
     * Whether the current user owns the folder. Creating a file and reading its owner is the only portable way to
     * identify that user, because a container's user may have no name.
     */
    private static boolean isOurs(Path root) throws IOException {
        if (!Files.isDirectory(root, LinkOption.NOFOLLOW_LINKS)) {
            return false;
        }
        Path probe = Files.createTempDirectory(root, ProcessFolder.NAME_PREFIX);
        try {
            return PrivateFiles.haveSameOwner(root, probe);
        } finally {
            Files.delete(probe);
        }
    }

    /**
     * Returns the folder of a {@link CacheEntry}. Each combination of path, kind of log and options has its own entry.
     * {@code own} is the folder that {@link #open} returned.
     */
    static Path entryFor(ProcessFolder own, DataPath data, String kind, ReadOptions options) {
        String name = "dataset-"
                + CacheEntry.digest(data.path().toAbsolutePath() + "\n" + kind + "\n" + options.fingerprint());
        // The import of standard input must not outlive the process.
        return data.path().startsWith(own.path())
                ? own.path().resolve(name)
                : own.path().resolveSibling(name);
    }

    /** Deletes the folders of killed processes, the imports of deleted files, and entries unused for 30 days. */
    void sweep(Set<Path> entriesInUse) {
        entriesInUse.forEach(folder -> new CacheEntry(folder).markUsed());
        for (Path root : candidates) {
            try {
                if (isOurs(root)) {
                    ProcessFolder.deleteAbandoned(root, root);
                    for (Path folder : PrivateFiles.list(root.toRealPath(), "dataset-*")) {
                        // Skip entries in use: their follower updates them, and can reuse a renamed file's import.
                        if (!entriesInUse.contains(folder)) {
                            new CacheEntry(folder).sweep();
                        }
                    }
                }
            } catch (IOException unwritable) {
                LOG.debug("Could not sweep {}", root, unwritable);
            }
        }
    }
}
