package io.hdmcp.hd;

import static java.util.Objects.requireNonNull;

import io.hdmcp.source.Trace;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Measures how long each stream of one select keeps us waiting. Times are arguments, in nanoseconds. */
final class StreamMeter {
    /** A shorter pause is only the rhythm of a busy stream. */
    private static final long NOTABLE_NANOS = 20_000_000;

    private static final int MAX_REPORTED = 64;

    private final Map<Integer, Tally> started = new HashMap<>();
    private int announced;
    private long announcedAt;
    private long heldNanos;
    private @Nullable Long heldSince;

    /** The slowest streams, and the records of all. */
    record Report(long records, List<Trace.Stream> streams) {}

    private static final class Tally {
        final @Nullable String peer;
        long lastFrameAt;
        long silentNanos;
        long records;
        boolean complete;

        Tally(@Nullable String peer, long lastFrameAt) {
            this.peer = peer;
            this.lastFrameAt = lastFrameAt;
        }

        long silentNanosAt(long time) {
            return silentNanos + (!complete && time - lastFrameAt > NOTABLE_NANOS ? time - lastFrameAt : 0);
        }
    }

    /** A clock that stops while we hold the streams back. */
    private long listened(long now) {
        return (heldSince == null ? now : heldSince) - heldNanos;
    }

    void holdBack(long now) {
        heldSince = heldSince == null ? now : heldSince;
    }

    void resume(long now) {
        heldNanos = now - listened(now);
        heldSince = null;
    }

    void announce(int streams, long now) {
        announced = streams;
        announcedAt = listened(now);
    }

    void open(int stream, String peer, long now) {
        started.put(stream, new Tally(peer, announced == 0 ? listened(now) : announcedAt));
    }

    /** Not for heartbeats: a node that sends only those is what keeps us waiting. */
    void count(int stream, long records, boolean isLast, long now) {
        Tally tally = requireNonNull(started.get(stream));
        tally.silentNanos = tally.silentNanosAt(listened(now));
        tally.lastFrameAt = listened(now);
        tally.records += records;
        tally.complete = isLast;
    }

    /** Each stream is named by its number. */
    Report report(long now) {
        Tally absent = new Tally(null, announcedAt);
        return new Report(
                started.values().stream().mapToLong(tally -> tally.records).sum(),
                Stream.concat(
                                started.keySet().stream(),
                                IntStream.range(0, announced).boxed())
                        .distinct()
                        .map(number -> {
                            Tally tally = started.getOrDefault(number, absent);
                            return new Trace.Stream(
                                    "stream " + number,
                                    tally.peer,
                                    tally.records,
                                    tally.complete,
                                    tally.silentNanosAt(listened(now)));
                        })
                        .sorted(Comparator.comparingLong(Trace.Stream::silentNanos)
                                .reversed())
                        .limit(MAX_REPORTED)
                        .toList());
    }
}
