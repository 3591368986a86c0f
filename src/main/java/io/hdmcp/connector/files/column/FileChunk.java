package io.hdmcp.connector.files.column;

import java.util.List;
import java.util.function.LongFunction;

/**
 * Some of one file's rows, few enough to hold at once.
 *
 * @param fromSql what follows FROM in SQL that reads them
 * @param locationOfRow for each row from 0, its file and line, to begin a message with
 * @param isPadded whether spaces around a value are only layout
 */
public record FileChunk(
        String fromSql, List<ColumnSource> sources, long rows, LongFunction<String> locationOfRow, boolean isPadded) {}
