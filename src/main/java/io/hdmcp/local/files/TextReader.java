package io.hdmcp.local.files;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Reads what is new in a text file, cut into pieces at its line breaks. */
final class TextReader {
    private static final int HEAD_LINES = 100;
    /** Larger ones leave the processor's cache, and their arrays make the heap grow. */
    private static final long CHUNK_BYTES = 4 << 20;

    private final Content content;
    private final DataPath.Found listed;
    private final Importer importer;
    private final LongConsumer progress;
    private final boolean isAppendedTo;
    private final Duration settleTime;
    private LogFile.@Nullable Rest deferred;

    /** {@code settleTime} is how long a file must stay as it is before a last line with no line break is believed. */
    TextReader(
            Content content,
            DataPath.Found listed,
            Importer importer,
            LongConsumer progress,
            boolean isAppendedTo,
            Duration settleTime) {
        this.content = content;
        this.listed = listed;
        this.importer = importer;
        this.progress = progress;
        this.isAppendedTo = isAppendedTo;
        this.settleTime = settleTime;
    }

    /** {@code kept} are the parts of {@code before}, from its first on, that the file still has. */
    LogFile read(LogFile before, List<LogFile.Part> kept, Map<Long, Long> checksums)
            throws IOException, InterruptedException {
        Optional<Format> known = Format.detect(content.path(), firstLines(), importer.options);
        if (known.isEmpty()) {
            return LogFile.unread(listed).withListing(listed, deferred);
        }
        Format format = known.get();
        boolean hadRecords = before.format().equals(format.name())
                && kept.stream().flatMap(part -> part.segments().stream()).anyMatch(segment -> segment.rows() > 0);
        List<LogFile.Part> parts = new ArrayList<>();
        Lines lines = new Lines(content, Lines.Mark.START);
        try {
            for (LogFile.Part part : hadRecords ? kept : List.<LogFile.Part>of()) {
                if (part.isOutdated(importer.inference)) {
                    lines = movedTo(lines, part.from());
                    readChunk(format, lines, part.to().offset()).ifPresent(parts::add);
                } else {
                    parts.add(part);
                }
            }
            lines = movedTo(
                    lines,
                    parts.isEmpty()
                            ? Lines.Mark.START
                            : parts.get(parts.size() - 1).to());
            for (Optional<LogFile.Part> part = Optional.empty(); part.isPresent() || deferred == null; ) {
                part = readChunk(format, lines, lines.position().offset() + CHUNK_BYTES);
                if (part.isEmpty()) {
                    break;
                }
                parts.add(part.get());
            }
        } finally {
            lines.close();
        }
        boolean endsWithLineBreak = deferred == null
                && !parts.isEmpty()
                && !parts.get(parts.size() - 1).lacksLineBreak();
        return new LogFile(
                listed,
                format.name(),
                parts,
                firstRecordHash(format),
                isAppendedTo || endsWithLineBreak,
                deferred,
                checksums);
    }

    private Lines movedTo(Lines lines, Lines.Mark mark) throws IOException {
        if (lines.position().equals(mark)) {
            return lines;
        }
        lines.close();
        return new Lines(content, mark);
    }

    private List<Format.Line> firstLines() throws IOException {
        List<Format.Line> head = new ArrayList<>();
        try (Lines lines = new Lines(content, Lines.Mark.START)) {
            while (head.size() < HEAD_LINES && lines.next(Lines.UNQUOTED)) {
                boolean isJson = lines.text().stripLeading().startsWith("{");
                if (!lines.containsOnly(" \t\",;|")
                        && (lines.hasLineBreak() || isJson || acceptsUnterminatedLine(lines, true))) {
                    head.add(new Format.Line(lines.number(), lines.text()));
                }
            }
        }
        if (!head.isEmpty()) {
            deferred = null;
        }
        return head;
    }

    /** The first record. */
    private int firstRecordHash(Format format) throws IOException {
        try (Lines lines = new Lines(content, Lines.Mark.START)) {
            while (lines.next(format.quotingDelimiter(lines.position().lines() + 1))) {
                if (format.isRecord(lines)) {
                    return lines.text().hashCode();
                }
            }
        }
        return 0;
    }

    /** Whether to take a last line that has no line break. If not, it is noted as left for later. */
    private boolean acceptsUnterminatedLine(Lines line, boolean looksComplete) {
        if (content.isCompressed() || (looksComplete && !isAppendedTo && !listed.changedWithin(settleTime))) {
            return true;
        }
        deferred = new LogFile.Rest(
                "Line " + line.number() + " of " + content.path().getFileName()
                        + " has no line break yet, so it is left out until it has one.",
                looksComplete && !isAppendedTo ? settleTime : null);
        return false;
    }

    /** Nothing at the end of the file. */
    private Optional<LogFile.Part> readChunk(Format format, Lines lines, long until)
            throws IOException, InterruptedException {
        Lines.Mark from = lines.position();
        Lines.Mark to = from;
        LongStream.Builder numbers = LongStream.builder();
        Path records = importer.scratch.newFile();
        long checksum = 0;
        boolean lacksLineBreak = false;
        lines.checksum().reset();
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(records), 64 << 10)) {
            while (to.offset() < until && lines.next(format.quotingDelimiter(to.lines() + 1))) {
                boolean isRecord = format.isRecord(lines);
                if (isRecord && !lines.hasLineBreak()) {
                    boolean looksComplete = format.looksComplete(lines.text());
                    if (!(looksComplete && !format.mayCompleteLineGrow())
                            && !acceptsUnterminatedLine(lines, looksComplete)) {
                        break;
                    }
                }
                if (isRecord) {
                    lines.copyTo(out);
                    numbers.add(lines.number());
                }
                lacksLineBreak = !lines.hasLineBreak();
                to = lines.position();
                checksum = lines.checksum().getValue();
            }
        }
        progress.accept(content.position());
        if (to.equals(from)) {
            Files.delete(records);
            return Optional.empty();
        }
        return Optional.of(new LogFile.Part(
                from,
                to,
                checksum,
                lacksLineBreak,
                importer.submit(chunkSupplier(format, records, numbers.build().toArray(), to.lines()))));
    }

    private Importer.Source chunkSupplier(Format format, Path records, long[] lineNumbers, long lastLine) {
        return new Importer.Source() {
            @Override
            public Piece chunk() throws IOException {
                return format.chunk(
                        records,
                        lineNumbers.length,
                        row -> Lines.location(
                                content.path(), row < lineNumbers.length ? lineNumbers[(int) row] : lastLine));
            }

            @Override
            public void close() throws IOException {
                Files.delete(records);
            }
        };
    }
}
