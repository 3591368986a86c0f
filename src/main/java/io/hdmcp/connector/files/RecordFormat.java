package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.RawColumn;
import io.hdmcp.connector.files.column.TextColumn;
import io.hdmcp.connector.files.format.BadRecord;
import io.hdmcp.connector.files.format.RecordBuffer;
import io.hdmcp.connector.files.format.RecordBytes;
import io.hdmcp.connector.files.format.RecordSyntax;
import io.hdmcp.connector.files.known.Formats;
import io.hdmcp.connector.files.known.KnownFormat;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How one file's records are read: their syntax, and what is known about the product that wrote them.
 *
 * @param timeColumn the result of {@link KnownFormat#timeColumn}
 * @param columnCount how many columns the file's first records have
 * @param isWide whether the first record alone exceeds {@link #MAX_NEW_COLUMNS}, in which case such wide records are
 *     assumed to be normal in this file
 */
record RecordFormat(
        RecordSyntax syntax, KnownFormat known, @Nullable String timeColumn, int columnCount, boolean isWide) {
    /**
     * The most columns that one line may add, so that an abnormal line cannot use up the dataset's column limit.
     * Suricata's statistics have about a thousand keys.
     */
    private static final int MAX_NEW_COLUMNS = 1500;

    /** The first records of a file. Their columns identify the product that wrote the file. */
    static final class Sample {
        private static final int MAX_RECORDS = 100;
        private static final int MAX_BYTES = 1 << 20;

        private final RecordSyntax syntax;
        private final RecordBuffer records;
        private int count;
        private long bytes;
        private boolean isWide;

        Sample(RecordSyntax syntax) {
            this.syntax = syntax;
            this.records = new RecordBuffer(syntax, true, Dataset.MAX_FIELDS, record -> {});
        }

        /** Adds the record and returns true, or returns false if the sample is already full. */
        boolean add(RecordBytes record) {
            if (count >= MAX_RECORDS || bytes >= MAX_BYTES) {
                return false;
            }
            count++;
            bytes += record.length();
            try {
                records.add(record);
                isWide |= count == 1 && records.columnCount() > MAX_NEW_COLUMNS;
            } catch (BadRecord unreadable) {
                // The import itself will reject this record.
            }
            return true;
        }

        RecordFormat format() {
            Map<String, String> firstValues = new HashMap<>();
            for (RawColumn column : records.take().columns()) {
                TextColumn texts = column.texts();
                firstValues.put(
                        SqlNames.foldCase(column.name()),
                        IntStream.range(0, texts.rows())
                                .filter(row -> texts.length(row) > 0)
                                .mapToObj(texts::text)
                                .findFirst()
                                .orElse(""));
            }
            KnownFormat known = Formats.recognize(firstValues.keySet());
            return new RecordFormat(syntax, known, known.timeColumn(firstValues), firstValues.size(), isWide);
        }
    }

    String name() {
        return nameOf(known, syntax.name());
    }

    static String nameOf(KnownFormat known, String syntax) {
        return known.name.isEmpty() ? syntax : known.name + " (" + syntax + ")";
    }

    RecordBuffer newBuffer() {
        return new RecordBuffer(
                syntax,
                syntax.isDashNull() && known.isDashNull(),
                isWide ? Dataset.MAX_FIELDS : MAX_NEW_COLUMNS,
                known::correct);
    }
}
