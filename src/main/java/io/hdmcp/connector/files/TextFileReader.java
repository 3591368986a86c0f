package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.FileChunk;
import io.hdmcp.connector.files.format.InputFile;
import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.connector.files.format.TextFormat;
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

/** Reads what is new in a text file, cut into chunks at its line breaks. */
final class TextFileReader {
    private static final int HEAD_LINES = 100;
    /** A chunk becomes a segment, and a query pays for each segment that it opens. */
    static final long CHUNK_BYTES = 32 << 20;

    private final InputFile content;
    private final DataPath.ListedFile listed;
    private final Importer importer;
    private final LongConsumer progress;
    private final boolean isAppendedTo;
    private final Duration settleTime;
    private ImportedFile.@Nullable Deferred deferred;

    /** {@code settleTime} is how long a file must stay as it is before a last line with no line break is imported. */
    TextFileReader(
            InputFile content,
            DataPath.ListedFile listed,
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
    ImportedFile read(ImportedFile before, List<ImportedFile.Part> kept, Map<Long, Long> checksums)
            throws IOException, InterruptedException {
        Optional<TextFormat> known = TextFormat.detect(content.path(), firstLines(), importer.options);
        if (known.isEmpty()) {
            return ImportedFile.unread(listed, deferred);
        }
        TextFormat format = known.get();
        boolean hadRecords = before.format().equals(format.name())
                && kept.stream().flatMap(part -> part.segments().stream()).anyMatch(segment -> segment.rows() > 0);
        List<ImportedFile.Part> parts = new ArrayList<>();
        LineReader lines = new LineReader(content, LineReader.Position.START);
        try {
            for (ImportedFile.Part part : hadRecords ? kept : List.<ImportedFile.Part>of()) {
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
                            ? LineReader.Position.START
                            : parts.get(parts.size() - 1).to());
            for (Optional<ImportedFile.Part> part = Optional.empty(); part.isPresent() || deferred == null; ) {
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
        return new ImportedFile(
                listed,
                format.name(),
                parts,
                firstRecordHash(format),
                isAppendedTo || endsWithLineBreak,
                deferred,
                ContentCheck.Backlog.NONE,
                checksums);
    }

    private LineReader movedTo(LineReader lines, LineReader.Position position) throws IOException {
        if (lines.position().equals(position)) {
            return lines;
        }
        lines.close();
        return new LineReader(content, position);
    }

    private List<TextFormat.Line> firstLines() throws IOException {
        List<TextFormat.Line> head = new ArrayList<>();
        try (LineReader lines = new LineReader(content, LineReader.Position.START)) {
            while (head.size() < HEAD_LINES && lines.next(LineReader.UNQUOTED)) {
                boolean isJson = lines.text().stripLeading().startsWith("{");
                if (!lines.containsOnly(" \t\",;|")
                        && (lines.hasLineBreak() || isJson || acceptsUnterminatedLine(lines, true))) {
                    head.add(new TextFormat.Line(lines.number(), lines.text()));
                }
            }
        }
        if (!head.isEmpty()) {
            deferred = null;
        }
        return head;
    }

    /** The first record. */
    private int firstRecordHash(TextFormat format) throws IOException {
        try (LineReader lines = new LineReader(content, LineReader.Position.START)) {
            while (lines.next(format.quotingDelimiter(lines.position().lines() + 1))) {
                if (format.isRecord(lines)) {
                    return lines.text().hashCode();
                }
            }
        }
        return 0;
    }

    /** Whether to take a last line that has no line break. If not, it is noted as left for later. */
    private boolean acceptsUnterminatedLine(LineReader line, boolean looksComplete) {
        if (content.isCompressed() || (looksComplete && !isAppendedTo && !listed.changedWithin(settleTime))) {
            return true;
        }
        deferred = new ImportedFile.Deferred(
                "Line " + line.number() + " of " + content.path().getFileName()
                        + " has no line break yet, so it is left out until it has one.",
                looksComplete && !isAppendedTo ? Long.valueOf(settleTime.toMillis()) : null);
        return false;
    }

    /** Nothing at the end of the file. */
    private Optional<ImportedFile.Part> readChunk(TextFormat format, LineReader lines, long until)
            throws IOException, InterruptedException {
        LineReader.Position from = lines.position();
        LineReader.Position to = from;
        LongStream.Builder numbers = LongStream.builder();
        Path records = importer.context.folder.newPath("");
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
        } catch (IOException | RuntimeException failed) {
            Files.deleteIfExists(records);
            throw failed;
        }
        progress.accept(content.position());
        if (to.equals(from)) {
            Files.delete(records);
            return Optional.empty();
        }
        return Optional.of(new ImportedFile.Part(
                from,
                to,
                checksum,
                lacksLineBreak,
                importer.submit(chunkSupplier(format, records, numbers.build().toArray(), to.lines()))));
    }

    private Importer.ChunkSupplier chunkSupplier(TextFormat format, Path records, long[] lineNumbers, long lastLine) {
        return new Importer.ChunkSupplier() {
            @Override
            public FileChunk chunk() throws IOException {
                return format.chunk(
                        records,
                        lineNumbers.length,
                        row -> LineReader.location(
                                content.path(), row < lineNumbers.length ? lineNumbers[(int) row] : lastLine));
            }

            @Override
            public void close() throws IOException {
                Files.deleteIfExists(records);
            }
        };
    }
}
