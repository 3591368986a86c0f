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

/** One file of HD_MCP_MMDB, as it was when it could last be read. */
final class MmdbFile {
    private static final Logger LOG = LoggerFactory.getLogger(MmdbFile.class);

    /** A database has a field if one of its first entries does. */
    private static final int SAMPLED_ENTRIES = 2000;

    private final Path path;
    private List<?> version = List.of();
    private @Nullable Reader reader;
    private Set<MmdbField> fields = Set.of();
    private String problem = "";

    MmdbFile(Path path) {
        this.path = path;
    }

    /** Reads the file again if it has changed, and tells whether it did. One that is missing or half written leaves the old content in use. */
    boolean refresh() {
        try {
            BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
            List<?> current = Arrays.asList(file.fileKey(), file.size(), file.lastModifiedTime());
            if (current.equals(version)) {
                return false;
            }
            version = current;
            // A mapped file would give garbage while it is overwritten in place.
            Reader opened = new Reader(path.toFile(), Reader.FileMode.MEMORY, new CHMCache());
            fields = fieldsOf(opened);
            reader = opened;
            return true;
        } catch (IOException | InvalidNetworkException | RuntimeException unreadable) {
            String cause = unreadable instanceof FileSystemException failed
                    ? PrivateFiles.reasonOf(failed)
                    : "it is not a whole MaxMind-format database";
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

    /** Nothing if it lacks the field. Throws if it has never been read, because its entries would be missed. */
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
