package io.hdmcp.connector.hd.receiver;

import static java.util.Objects.requireNonNull;

import io.hdmcp.connector.FetchObserver;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Measures how long each stream of one select is silent. The current time is passed in, in nanoseconds. */
public final class StreamStatistics {
    /** Shorter gaps between frames are normal for a busy stream, and are not counted as silence. */
    private static final long MIN_PAUSE_NANOS = 20_000_000;

    private static final int MAX_REPORTED = 64;

    private final Map<Integer, StreamCounters> openStreams = new HashMap<>();
    private int streamCount;
    private long streamCountKnownAt;
    private long pausedNanos;
    private @Nullable Long pausedSince;

    /** The total records of all streams, and the status of the streams that were silent for longest. */
    public record Report(long records, List<FetchObserver.StreamStatus> streams) {}

    private static final class StreamCounters {
        final @Nullable String peer;
        long lastFrameAt;
        long silentNanos;
        long records;
        boolean complete;

        StreamCounters(@Nullable String peer, long lastFrameAt) {
            this.peer = peer;
            this.lastFrameAt = lastFrameAt;
        }

        long silentNanosAt(long time) {
            return silentNanos + (!complete && time - lastFrameAt > MIN_PAUSE_NANOS ? time - lastFrameAt : 0);
        }
    }

    /** Returns the time on a clock that stops while the streams are paused for backpressure. */
    private long unpausedTime(long now) {
        return (pausedSince == null ? now : pausedSince) - pausedNanos;
    }

    void pause(long now) {
        pausedSince = pausedSince == null ? now : pausedSince;
    }

    void resume(long now) {
        pausedNanos = now - unpausedTime(now);
        pausedSince = null;
    }

    void setStreamCount(int streams, long now) {
        streamCount = streams;
        streamCountKnownAt = unpausedTime(now);
    }

    void open(int stream, String peer, long now) {
        openStreams.put(stream, new StreamCounters(peer, streamCount == 0 ? unpausedTime(now) : streamCountKnownAt));
    }

    /** Records a DATA or END frame. Heartbeats are excluded, because a node that sends only those delays the fetch. */
    void recordFrame(int stream, long records, boolean isLast, long now) {
        StreamCounters counters = requireNonNull(openStreams.get(stream));
        counters.silentNanos = counters.silentNanosAt(unpausedTime(now));
        counters.lastFrameAt = unpausedTime(now);
        counters.records += records;
        counters.complete = isLast;
    }

    Report report(long now) {
        StreamCounters absent = new StreamCounters(null, streamCountKnownAt);
        return new Report(
                openStreams.values().stream()
                        .mapToLong(counters -> counters.records)
                        .sum(),
                Stream.concat(
                                openStreams.keySet().stream(),
                                IntStream.range(0, streamCount).boxed())
                        .distinct()
                        .map(number -> {
                            StreamCounters counters = openStreams.getOrDefault(number, absent);
                            return new FetchObserver.StreamStatus(
                                    "stream " + number,
                                    counters.peer,
                                    counters.records,
                                    counters.complete,
                                    counters.silentNanosAt(unpausedTime(now)));
                        })
                        .sorted(Comparator.comparingLong(FetchObserver.StreamStatus::silentNanos)
                                .reversed())
                        .limit(MAX_REPORTED)
                        .toList());
    }
}
