package io.hdmcp.engine.address;

import static io.hdmcp.model.error.ErrorCode.UPSTREAM;

import com.maxmind.db.CHMCache;
import com.maxmind.db.InvalidNetworkException;
import com.maxmind.db.Networks;
import com.maxmind.db.Reader;
import io.hdmcp.model.error.Failure;
import io.hdmcp.segment.PrivateFiles;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One of the files in HD_MCP_MMDB. Holds the content from the last successful read. */
final class MmdbFile {
    private static final Logger LOG = LoggerFactory.getLogger(MmdbFile.class);

    /** A database is assumed to have a field if any of this many leading entries has it. */
    private static final int SAMPLED_ENTRIES = 2000;

    private final Path path;
    private List<?> version = List.of();
    private @Nullable Reader reader;
    private Set<MmdbField> fields = Set.of();
    private String problem = "";

    MmdbFile(Path path) {
        this.path = path;
    }

    /**
     * Reloads the file if it has changed, and returns whether it was reloaded. If the file is missing or half written,
     * the old content stays in use.
     */
    boolean refresh() {
        try {
            BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
            List<?> current = Arrays.asList(file.fileKey(), file.size(), file.lastModifiedTime());
            if (current.equals(version)) {
                return false;
            }
            version = current;
            // The file is copied to memory, because a memory-mapped file would return garbage while it is overwritten.
            Reader opened = new Reader(path.toFile(), Reader.FileMode.MEMORY, new CHMCache());
            fields = fieldsOf(opened);
            reader = opened;
            return true;
        } catch (IOException | InvalidNetworkException | RuntimeException unreadable) {
            String cause = unreadable instanceof FileSystemException failed
                    ? PrivateFiles.reasonOf(failed)
                    : "it is not a complete MaxMind-format database";
            if (!cause.equals(problem)) {
                LOG.warn("{} of HD_MCP_MMDB cannot be read: {}", path, cause);
            }
            problem = cause;
            return false;
        }
    }

    private static Set<MmdbField> fieldsOf(Reader database) throws IOException, InvalidNetworkException {
        Set<MmdbField> found = EnumSet.noneOf(MmdbField.class);
        Networks<?> entries = database.networks(Map.class);
        for (int i = 0; i < SAMPLED_ENTRIES && entries.hasNext(); i++) {
            Map<?, ?> entry = (Map<?, ?>) entries.next().data();
            Stream.of(MmdbField.values())
                    .filter(field -> field.in(entry).isPresent())
                    .forEach(found::add);
        }
        return found;
    }

    /**
     * Returns the reader, or empty if the database lacks the field. Throws if the file has never been read
     * successfully, because lookups would silently miss its entries.
     */
    Optional<Reader> readerFor(MmdbField field) {
        if (reader == null) {
            throw new Failure(
                    UPSTREAM,
                    "The file " + path.getFileName() + " of HD_MCP_MMDB cannot be read: " + problem
                            + ". Tell the operator.");
        }
        return Optional.of(reader).filter(any -> fields.contains(field));
    }
}
