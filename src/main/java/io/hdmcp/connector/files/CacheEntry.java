package io.hdmcp.connector.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.runtime.Crypto;
import io.hdmcp.segment.FolderLock;
import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.segment.ProcessFolder;
import io.hdmcp.segment.Segment;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One dataset's entry in the import cache. The entry has a folder for each of the user's files, which holds that file's
 * {@link SourceStamp}, its {@link ImportedFile} and its segments.
 *
 * <p>A process never reads a segment in the entry directly. It reads its own hard link to the segment, so any process
 * may replace or delete the entry's contents at any time. The lock only avoids duplicate work, because anything that is
 * missing or damaged is imported again.
 */
final class CacheEntry {
    private static final Logger LOG = LoggerFactory.getLogger(CacheEntry.class);
    private static final String SOURCE = "source";
    /** The manifest is compressed so that gzip's checksum detects damage. */
    private static final String MANIFEST = "manifest.json.gz";

    private static final Duration MAX_UNUSED = Duration.ofDays(30);

    private static final Duration MAX_STALL = Duration.ofSeconds(15);

    private final Path folder;
    /** Each file as this process last loaded or saved it, keyed by the file's folder in the entry. */
    private final Map<Path, ImportedFile> saved = new HashMap<>();

    CacheEntry(Path folder) {
        this.folder = folder;
    }

    /**
     * Locks the entry, or returns null if another process holds the lock. If locking fails with an I/O error, the entry
     * is assumed to be damaged and is recreated.
     */
    @Nullable
    FolderLock tryLock() throws IOException {
        try {
            return createAndTryLock();
        } catch (IOException damaged) {
            PrivateFiles.delete(folder);
            return createAndTryLock();
        }
    }

    private @Nullable FolderLock createAndTryLock() throws IOException {
        PrivateFiles.createParentIfMissing(folder);
        FolderLock lock = FolderLock.tryAcquire(PrivateFiles.createFolder(folder));
        if (lock != null) {
            signalProgress();
            markUsed();
        }
        return lock;
    }

    /** Keeps the entry from expiring. */
    void markUsed() {
        var unused = FolderLock.fileOf(folder).toFile().setLastModified(System.currentTimeMillis());
    }

    /**
     * Updates the folder's modification time, so that waiting processes can see that the import is progressing. The
     * caller must hold the lock.
     */
    void signalProgress() {
        var unused = folder.toFile().setLastModified(System.currentTimeMillis());
    }

    /** Whether the process that holds the lock seems to be suspended, for example by Ctrl-Z. */
    boolean hasStalled() {
        return PrivateFiles.isOlderThan(folder, MAX_STALL);
    }

    /**
     * Loads the cached files and hard-links their segments into {@code own}. {@code owner} receives the first pin of
     * each segment.
     */
    List<ImportedFile> load(ProcessFolder own, Consumer<Segment> owner) {
        for (Path fileFolder : fileFolders()) {
            try {
                saved.put(
                        fileFolder, ManifestCodec.decode(Files.readAllBytes(fileFolder.resolve(MANIFEST)), summary -> {
                            Segment segment = new Segment(link(fileFolder.resolve(summary.fileName()), own), summary);
                            owner.accept(segment);
                            return segment;
                        }));
            } catch (IOException | RuntimeException unusable) {
                LOG.debug("The import in {} is damaged or from another version", fileFolder, unusable);
                PrivateFiles.delete(fileFolder);
            }
        }
        return List.copyOf(saved.values());
    }

    private static Path link(Path cached, ProcessFolder own) {
        try {
            return Files.createLink(own.newPath(".parquet"), cached);
        } catch (IOException missing) {
            throw new UncheckedIOException(missing);
        }
    }

    /** Saves these files in the entry and removes all others. The caller must hold the lock. */
    void save(List<ImportedFile> files, ProcessFolder own) throws IOException {
        Set<Path> kept = files.stream().map(this::folderOf).collect(Collectors.toSet());
        saved.keySet().retainAll(kept);
        fileFolders().stream().filter(fileFolder -> !kept.contains(fileFolder)).forEach(PrivateFiles::delete);
        for (ImportedFile file : files) {
            Path fileFolder = folderOf(file);
            if (!file.equals(saved.get(fileFolder)) || !Files.isDirectory(fileFolder)) {
                save(file, PrivateFiles.createFolder(fileFolder), own);
                saved.put(fileFolder, file);
            }
        }
    }

    private static void save(ImportedFile file, Path fileFolder, ProcessFolder own) throws IOException {
        replace(
                fileFolder.resolve(SOURCE),
                SourceStamp.of(file.listed()).toText().getBytes(UTF_8),
                own);
        Set<Path> unused = new HashSet<>(PrivateFiles.list(fileFolder, "*.parquet"));
        for (Segment segment : file.storedSegments().toList()) {
            Path cached = fileFolder.resolve(segment.summary().fileName());
            if (!unused.remove(cached)) {
                Files.createLink(cached, segment.path());
            }
        }
        replace(fileFolder.resolve(MANIFEST), ManifestCodec.encode(file), own);
        unused.forEach(PrivateFiles::delete);
    }

    private static void replace(Path file, byte[] content, ProcessFolder own) throws IOException {
        Path written = own.newPath("");
        try {
            Files.move(PrivateFiles.restrict(Files.write(written, content)), file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(written);
        }
    }

    /**
     * Deletes the whole entry if it has been unused for 30 days. Otherwise deletes only the imports of files that have
     * been deleted or replaced.
     */
    void sweep() throws IOException {
        boolean isExpired = PrivateFiles.isOlderThan(FolderLock.fileOf(folder), MAX_UNUSED);
        try (FolderLock lock = FolderLock.tryAcquire(folder)) {
            if (lock != null) {
                signalProgress();
                (isExpired
                                ? List.of(folder)
                                : fileFolders().stream()
                                        .filter(CacheEntry::hasLostItsSource)
                                        .toList())
                        .forEach(PrivateFiles::delete);
            }
        }
    }

    private static boolean hasLostItsSource(Path fileFolder) {
        try {
            return SourceStamp.parse(Files.readString(fileFolder.resolve(SOURCE)))
                    .isLost();
        } catch (IOException | RuntimeException goneOrDamaged) {
            return true;
        }
    }

    private List<Path> fileFolders() {
        return PrivateFiles.list(folder, "file-*");
    }

    private Path folderOf(ImportedFile file) {
        return folder.resolve(
                "file-" + digest(file.listed().path().toAbsolutePath().toString()));
    }

    static String digest(String text) {
        return HexFormat.of().formatHex(Crypto.sha256(text.getBytes(UTF_8)), 0, 16);
    }
}
