package io.hdmcp.config;

import io.hdmcp.bus.Bus;
import io.hdmcp.failure.SetupException;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the service's Proxy list equal to the last good proxies.yaml. It polls the content, which also follows a
 * ConfigMap's symlink swap and an editor's rename.
 */
public final class ConfigWatcher extends VerticleBase {
    private static final Logger LOG = LoggerFactory.getLogger(ConfigWatcher.class);
    private static final long POLL_MILLIS = 300;
    private static final int MAX_FILE_BYTES = 1 << 20;

    private final Bus bus;
    private final Path file;
    private final List<ProxyConfig> embedded;

    // Polls never overlap, so these need no lock.
    private List<ProxyConfig> listed = List.of();
    private Reading lastRead = Reading.ABSENT;
    private Reading lastApplied = Reading.ABSENT;

    /** The file's content, or why there is none. */
    private record Reading(Buffer content, @Nullable String problem) {
        static final Reading ABSENT = failed("does not exist");

        static Reading failed(String problem) {
            return new Reading(Buffer.buffer(), problem);
        }
    }

    /** With an embedded instance the file is optional. */
    public ConfigWatcher(Bus bus, Path file, List<ProxyConfig> embedded) {
        this.bus = bus;
        this.file = file;
        this.embedded = embedded;
    }

    @Override
    public Future<?> start() {
        return vertx.executeBlocking(this::firstList)
                .compose(list -> bus.request(ProxyList.CHANGED, list))
                .onSuccess(applied -> pollLater());
    }

    /** At the start there is no good list to fall back on, so a bad file is fatal. */
    private ProxyList firstList() {
        lastRead = read();
        lastApplied = lastRead;
        if (!lastRead.equals(Reading.ABSENT)) {
            listed = parse(lastRead);
        } else if (embedded.isEmpty()) {
            throw new SetupException(file + " does not exist. Set PROXY_CONFIG_PATH to a Proxy list"
                    + " (conf/proxies.yaml is a sample), or pass --demo or --data.");
        }
        return inForce(null);
    }

    private void pollLater() {
        vertx.setTimer(
                POLL_MILLIS,
                timer -> vertx.executeBlocking(this::changedList)
                        .onSuccess(changed -> changed.ifPresent(list -> bus.request(ProxyList.CHANGED, list)))
                        .onFailure(cause -> LOG.error("Could not check {}", file, cause))
                        .onComplete(polled -> pollLater()));
    }

    private Optional<ProxyList> changedList() {
        Reading previous = lastRead;
        lastRead = read();
        // Only content that two polls agree on: a half-written file can be a valid list that lacks a gate.
        if (!lastRead.equals(previous) || lastRead.equals(lastApplied)) {
            return Optional.empty();
        }
        lastApplied = lastRead;
        try {
            listed = parse(lastRead);
            LOG.info("Applied the new {}", file);
            return Optional.of(inForce(null));
        } catch (SetupException bad) {
            String problem = bad.getMessage() + " The last good Proxy list stays in force.";
            LOG.error("{}", problem);
            return Optional.of(inForce(problem));
        }
    }

    private Reading read() {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] content = in.readNBytes(MAX_FILE_BYTES + 1);
            return content.length > MAX_FILE_BYTES
                    ? Reading.failed("is larger than 1 MiB")
                    : new Reading(Buffer.buffer(content), null);
        } catch (NoSuchFileException absent) {
            return Reading.ABSENT;
        } catch (IOException unreadable) {
            return Reading.failed("cannot be read (" + unreadable + ")");
        }
    }

    private List<ProxyConfig> parse(Reading reading) {
        if (reading.problem() != null) {
            throw new SetupException(file + " " + reading.problem() + ".");
        }
        Set<String> taken = embedded.stream().map(ProxyConfig::name).collect(Collectors.toSet());
        return ProxyListParser.parse(file, reading.content().getBytes(), taken);
    }

    private ProxyList inForce(@Nullable String problem) {
        return new ProxyList(Stream.concat(embedded.stream(), listed.stream()).toList(), problem);
    }
}
