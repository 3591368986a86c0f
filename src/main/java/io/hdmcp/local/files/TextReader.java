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
    private static final long PIECE_BYTES = 4 << 20;

    private final Content content;
    private final DataPath.Found found;
    private final Importer importer;
    private final LongConsumer progress;
    private final boolean isAppendedTo;
    private final Duration patience;
    private LogFile.@Nullable Rest rest;

    /** {@code patience} is how long a file must stay as it is before a last line with no line break is believed. */
    TextReader(
            Content content,
            DataPath.Found found,
            Importer importer,
            LongConsumer progress,
            boolean isAppendedTo,
            Duration patience) {
        this.content = content;
        this.found = found;
        this.importer = importer;
        this.progress = progress;
        this.isAppendedTo = isAppendedTo;
        this.patience = patience;
    }

    /** {@code kept} are the parts of {@code before}, from its first on, that the file still has. */
    LogFile read(LogFile before, List<LogFile.Part> kept, Map<Long, Long> checksums)
            throws IOException, InterruptedException {
        Optional<Format> known = Format.of(content.path(), head(), importer.options);
        if (known.isEmpty()) {
            return LogFile.unread(found).at(found, rest);
        }
        Format format = known.get();
        boolean hadRecords = before.format().equals(format.name())
                && kept.stream().flatMap(part -> part.segments().stream()).anyMatch(segment -> segment.rows() > 0);
        List<LogFile.Part> parts = new ArrayList<>();
        Lines lines = new Lines(content, Lines.Mark.START);
        try {
            for (LogFile.Part part : hadRecords ? kept : List.<LogFile.Part>of()) {
                if (part.isOutdated(importer.kinds)) {
                    lines = movedTo(lines, part.from());
                    cut(format, lines, part.to().offset()).ifPresent(parts::add);
                } else {
                    parts.add(part);
                }
            }
            lines = movedTo(
                    lines,
                    parts.isEmpty()
                            ? Lines.Mark.START
                            : parts.get(parts.size() - 1).to());
            for (Optional<LogFile.Part> part = Optional.empty(); part.isPresent() || rest == null; ) {
                part = cut(format, lines, lines.after().offset() + PIECE_BYTES);
                if (part.isEmpty()) {
                    break;
                }
                parts.add(part.get());
            }
        } finally {
            lines.close();
        }
        boolean endsItsLines =
                rest == null && !parts.isEmpty() && !parts.get(parts.size() - 1).isOpen();
        return new LogFile(found, format.name(), parts, opening(format), isAppendedTo || endsItsLines, rest, checksums);
    }

    private Lines movedTo(Lines lines, Lines.Mark mark) throws IOException {
        if (lines.after().equals(mark)) {
            return lines;
        }
        lines.close();
        return new Lines(content, mark);
    }

    private List<Format.Line> head() throws IOException {
        List<Format.Line> head = new ArrayList<>();
        try (Lines lines = new Lines(content, Lines.Mark.START)) {
            while (head.size() < HEAD_LINES && lines.next(Lines.UNQUOTED)) {
                boolean isJson = lines.text().stripLeading().startsWith("{");
                if (!lines.holdsOnly(" \t\",;|") && (lines.hasLineBreak() || isJson || believes(lines, true))) {
                    head.add(new Format.Line(lines.number(), lines.text()));
                }
            }
        }
        if (!head.isEmpty()) {
            rest = null;
        }
        return head;
    }

    /** The first record. */
    private int opening(Format format) throws IOException {
        try (Lines lines = new Lines(content, Lines.Mark.START)) {
            while (lines.next(format.quotesAfter(lines.after().lines() + 1))) {
                if (format.isRecord(lines)) {
                    return lines.text().hashCode();
                }
            }
        }
        return 0;
    }

    /** Whether to take a last line that has no line break. If not, it is noted as left for later. */
    private boolean believes(Lines line, boolean looksWhole) {
        if (content.isCompressed() || (looksWhole && !isAppendedTo && !found.changedWithin(patience))) {
            return true;
        }
        rest = new LogFile.Rest(
                "Line " + line.number() + " of " + content.path().getFileName()
                        + " has no line break yet, so it is left out until it has one.",
                looksWhole && !isAppendedTo ? patience : null);
        return false;
    }

    /** Nothing at the end of the file. */
    private Optional<LogFile.Part> cut(Format format, Lines lines, long until)
            throws IOException, InterruptedException {
        Lines.Mark from = lines.after();
        Lines.Mark to = from;
        LongStream.Builder numbers = LongStream.builder();
        Path records = importer.scratch.newFile();
        long checksum = 0;
        boolean isOpen = false;
        lines.checksum().reset();
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(records), 64 << 10)) {
            while (to.offset() < until && lines.next(format.quotesAfter(to.lines() + 1))) {
                boolean isRecord = format.isRecord(lines);
                if (isRecord && !lines.hasLineBreak()) {
                    boolean looksWhole = format.looksWhole(lines.text());
                    if (!(looksWhole && !format.isOpenEnded()) && !believes(lines, looksWhole)) {
                        break;
                    }
                }
                if (isRecord) {
                    lines.copyTo(out);
                    numbers.add(lines.number());
                }
                isOpen = !lines.hasLineBreak();
                to = lines.after();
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
                isOpen,
                importer.submit(source(format, records, numbers.build().toArray(), to.lines()))));
    }

    private Importer.Source source(Format format, Path records, long[] lineNumbers, long lastLine) {
        return new Importer.Source() {
            @Override
            public Piece piece() throws IOException {
                return format.piece(
                        records,
                        lineNumbers.length,
                        row -> Lines.place(
                                content.path(), row < lineNumbers.length ? lineNumbers[(int) row] : lastLine));
            }

            @Override
            public void close() throws IOException {
                Files.delete(records);
            }
        };
    }
}
