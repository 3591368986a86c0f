package io.hdmcp.config;

import io.hdmcp.failure.SetupException;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The last good content of a file that is polled. Going by the content also follows a ConfigMap's symlink swap and an
 * editor's rename. Its methods block, and must not overlap.
 */
final class WatchedFile<T> {
    private static final Logger LOG = LoggerFactory.getLogger(WatchedFile.class);

    private final Path file;
    private final String what;
    private final Function<byte[], T> parser;
    private T good;
    private Reading lastRead;
    private Reading lastApplied;

    /** With a {@code problem}, the file on disk is not the value in force. */
    record InForce<T>(T value, @Nullable String problem) {}

    /** The file's content, or why there is none. */
    private record Reading(Buffer content, @Nullable String problem) {
        static final Reading ABSENT = failed("does not exist");

        static Reading failed(String problem) {
            return new Reading(Buffer.buffer(), problem);
        }
    }

    /** At the start there is nothing good to fall back on, so a bad file is fatal. */
    WatchedFile(Path file, String what, Function<byte[], T> parser, Supplier<T> ifAbsent) {
        this.file = file;
        this.what = what;
        this.parser = parser;
        this.lastRead = read();
        this.lastApplied = lastRead;
        this.good = lastRead.equals(Reading.ABSENT) ? ifAbsent.get() : parse(lastRead);
    }

    T value() {
        return good;
    }

    /** Nothing unless the file has changed. */
    Optional<InForce<T>> poll() {
        Reading previous = lastRead;
        lastRead = read();
        // Only content that two polls agree on: a half-written file can be a valid list that lacks a gate.
        if (!lastRead.equals(previous) || lastRead.equals(lastApplied)) {
            return Optional.empty();
        }
        lastApplied = lastRead;
        try {
            good = parse(lastRead);
            LOG.info("Applied the new {}", file);
            return Optional.of(new InForce<>(good, null));
        } catch (SetupException bad) {
            String problem = bad.getMessage() + " The last good " + what + " stays in force.";
            LOG.error("{}", problem);
            return Optional.of(new InForce<>(good, problem));
        }
    }

    private Reading read() {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] content = in.readNBytes(YamlMapping.MAX_FILE_BYTES + 1);
            return content.length > YamlMapping.MAX_FILE_BYTES
                    ? Reading.failed("is larger than 1 MiB")
                    : new Reading(Buffer.buffer(content), null);
        } catch (NoSuchFileException absent) {
            return Reading.ABSENT;
        } catch (IOException unreadable) {
            return Reading.failed("cannot be read (" + unreadable + ")");
        }
    }

    private T parse(Reading reading) {
        if (reading.problem() != null) {
            throw new SetupException(file + " " + reading.problem() + ".");
        }
        return parser.apply(reading.content().getBytes());
    }
}
