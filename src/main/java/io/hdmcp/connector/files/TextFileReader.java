package io.hdmcp.connector.files;

import io.hdmcp.connector.files.format.InputFile;
import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.connector.files.format.TextFormat;
import io.hdmcp.connector.files.known.Formats;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Reads what is new in a text file, cut into chunks at its line breaks. */
final class TextFileReader {
    /** How many lines are read to detect the format. A blocklist may begin with many comment lines. */
    private static final int HEAD_LINES = 200;

    private static final int MAX_HEAD_BYTES = 4 * LineReader.MAX_BYTES;

    private final InputFile content;
    private final DataPath.ListedFile listed;
    private final Importer importer;
    private final LongConsumer progress;
    private final boolean isAppendedTo;
    private final Duration settleTime;
    private ImportedFile.@Nullable Deferred deferred;
    private @Nullable String note;
    private int firstRecordHash;

    /** {@code settleTime} is how long a file must be unchanged before a last line with no line break is imported. */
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

    /**
     * Imports the rest of the file. {@code kept} holds the leading parts of {@code before} that still match the file.
     */
    ImportedFile read(ImportedFile before, List<ImportedFile.Part> kept, Map<Long, Long> checksums)
            throws IOException, InterruptedException {
        TextFormat syntax = Formats.textFormatFor(content.path(), firstLines(), importer.options)
                .orElse(null);
        if (syntax == null) {
            return ImportedFile.unread(listed, deferred);
        }
        RecordFormat format = recognize(syntax);
        boolean hadRecords = before.format().name().equals(format.name())
                && kept.stream()
                        .flatMap(part -> part.chunk().segments().stream())
                        .anyMatch(segment -> segment.rows() > 0);
        List<ImportedFile.Part> parts = new ArrayList<>();
        LineReader lines = new LineReader(content, LineReader.Position.START);
        try {
            for (ImportedFile.Part part : hadRecords ? kept : List.<ImportedFile.Part>of()) {
                if (part.chunk().isOutdated(importer.inference, listed.path())) {
                    lines = movedTo(lines, part.from());
                    readChunk(syntax, format, lines, part.to().offset()).ifPresent(parts::add);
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
                part = readChunk(syntax, format, lines, lines.position().offset() + SpooledChunk.TARGET_BYTES);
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
                new ImportedFile.Format(format.name(), false, note),
                parts,
                firstRecordHash,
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
            for (long bytes = 0;
                    head.size() < HEAD_LINES && bytes <= MAX_HEAD_BYTES && lines.next(null);
                    bytes += lines.length()) {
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

    private RecordFormat recognize(TextFormat syntax) throws IOException {
        RecordFormat.Sample sample = new RecordFormat.Sample(syntax);
        try (LineReader lines = new LineReader(content, LineReader.Position.START)) {
            for (boolean wantsMore = true;
                    wantsMore && lines.next(syntax.quotingAt(lines.position().lines() + 1)); ) {
                if (syntax.isRecord(lines)) {
                    firstRecordHash = firstRecordHash != 0
                            ? firstRecordHash
                            : lines.text().hashCode();
                    wantsMore = sample.add(lines.bytes());
                }
            }
        }
        return sample.format();
    }

    /** Whether to import a last line that has no line break. A line that is not imported is recorded as deferred. */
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

    /** Submits the lines up to the offset {@code until} as one chunk. Returns empty at the end of the file. */
    private Optional<ImportedFile.Part> readChunk(TextFormat syntax, RecordFormat format, LineReader lines, long until)
            throws IOException, InterruptedException {
        LineReader.Position from = lines.position();
        LineReader.Position to = from;
        long checksum = 0;
        boolean lacksLineBreak = false;
        lines.checksum().reset();
        try (SpooledChunk.Writer records = new SpooledChunk.Writer(importer.context.folder)) {
            while (to.offset() < until && lines.next(syntax.quotingAt(to.lines() + 1))) {
                if (syntax.isRecord(lines) && !format.known().isTrailer(lines)) {
                    if (!lines.hasLineBreak() && !acceptsLastRecord(format, lines)) {
                        break;
                    }
                    records.add(lines.number(), lines.bytes());
                }
                lacksLineBreak = !lines.hasLineBreak();
                to = lines.position();
                checksum = lines.checksum().getValue();
            }
            progress.accept(content.position());
            return to.equals(from)
                    ? Optional.empty()
                    : Optional.of(new ImportedFile.Part(
                            from,
                            to,
                            checksum,
                            lacksLineBreak,
                            importer.submit(records.finish(listed.path(), "line", format, to.lines()))));
        }
    }

    /** Whether to import the file's last record, which has no line break. */
    private boolean acceptsLastRecord(RecordFormat format, LineReader line) {

        boolean looksComplete = format.newBuffer().tryRecord(line.bytes());
        if (looksComplete && format.syntax().isSelfDelimiting()) {
            return true;
        }
        boolean isAccepted = acceptsUnterminatedLine(line, looksComplete);
        if (isAccepted && looksComplete) {
            note = "The last line of " + listed.path().getFileName()
                    + " has no line break. It is counted, but if it is still being written, its last value may be incomplete.";
        }
        return isAccepted;
    }
}
