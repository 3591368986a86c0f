package io.hdmcp.connector.files;

import io.hdmcp.connector.files.format.Converter;
import io.hdmcp.connector.files.format.InputFile;
import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.connector.files.format.ParquetFile;
import io.hdmcp.connector.files.format.RecordBytes;
import io.hdmcp.connector.files.known.Formats;
import io.hdmcp.connector.files.known.KnownFormat;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.segment.PrivateFiles;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.jspecify.annotations.Nullable;

/** Reads a file whose records are not lines: Parquet, or what a {@link Converter} reads. */
final class WholeFileReader {
    private final InputFile content;
    private final DataPath.ListedFile listed;
    private final Importer importer;
    private final LongConsumer progress;
    private final List<ImportedChunk> chunks = new ArrayList<>();

    WholeFileReader(InputFile content, DataPath.ListedFile listed, Importer importer, LongConsumer progress) {
        this.content = content;
        this.listed = listed;
        this.importer = importer;
        this.progress = progress;
    }

    /** Imports the file, or returns empty if it is not Parquet and no {@link Converter} reads it. */
    Optional<ImportedFile> read() throws IOException, InterruptedException {
        Converter converter =
                content.isParquet() ? null : Formats.converterFor(content).orElse(null);
        if (converter == null && !content.isParquet()) {
            return Optional.empty();
        }
        CRC32C checksum = new CRC32C();
        LineReader.Position end;
        try (InputStream bytes = new CheckedInputStream(content.openAt(0), checksum)) {
            end = new LineReader.Position(bytes.transferTo(OutputStream.nullOutputStream()), 0);
        }
        ImportedFile.Format format = converter == null ? readParquet() : convert(converter);
        List<ImportedFile.Part> parts = IntStream.range(0, chunks.size())
                .mapToObj(i -> new ImportedFile.Part(
                        i == 0 ? LineReader.Position.START : end,
                        end,
                        i == 0 ? checksum.getValue() : 0,
                        false,
                        chunks.get(i)))
                .toList();
        return Optional.of(new ImportedFile(
                listed,
                format,
                parts,
                Long.hashCode(checksum.getValue()),
                false,
                null,
                ContentCheck.Backlog.NONE,
                new HashMap<>()));
    }

    private ImportedFile.Format readParquet() throws IOException, InterruptedException {
        ParquetFile parquet;
        try (Connection duckdb = importer.context.connect()) {
            parquet = ParquetFile.open(duckdb, listed.path(), importer.options);
        } catch (SQLException unreadable) {
            throw new SetupException(listed.path() + ": it cannot be read as Parquet: "
                    + Failure.quote(String.valueOf(unreadable.getMessage())) + ".");
        }
        KnownFormat known = Formats.recognize(parquet.columns().stream()
                .map(column -> SqlNames.foldCase(column.name()))
                .collect(Collectors.toSet()));
        for (ParquetFile.Range range : parquet.ranges()) {
            chunks.add(importer.submit(new ParquetChunk(importer.context, parquet, range, known)));
            progress.accept(listed.size() * chunks.size() / parquet.ranges().size());
        }
        return new ImportedFile.Format(RecordFormat.nameOf(known, ParquetFile.NAME), true, null);
    }

    private ImportedFile.Format convert(Converter converter) throws IOException, InterruptedException {
        Path scratch = importer.context.folder.newPath("");
        try (ChunkCutter out = new ChunkCutter(converter)) {
            Optional<String> note = converter.convert(content, scratch, out);
            return new ImportedFile.Format(out.submit().name(), true, note.orElse(null));
        } finally {
            PrivateFiles.delete(scratch);
        }
    }

    private final class ChunkCutter implements Converter.Output, Closeable {
        private final Converter converter;
        private final RecordFormat.Sample sample;
        private SpooledChunk.Writer records = new SpooledChunk.Writer(importer.context.folder);
        private @Nullable RecordFormat format;

        ChunkCutter(Converter converter) throws IOException {
            this.converter = converter;
            this.sample = new RecordFormat.Sample(converter);
        }

        @Override
        public void add(long number, byte[] record) throws IOException, InterruptedException {
            if (records.isFull()) {
                submit();
                records = new SpooledChunk.Writer(importer.context.folder);
            }
            RecordBytes bytes = new RecordBytes(record, 0, record.length);
            var unused = sample.add(bytes);
            records.add(number, bytes);
        }

        RecordFormat submit() throws IOException, InterruptedException {
            format = format != null ? format : sample.format();
            chunks.add(importer.submit(records.finish(listed.path(), converter.unit(), format, 1)));
            progress.accept(content.position());
            return format;
        }

        @Override
        public void close() throws IOException {
            records.close();
        }
    }
}
