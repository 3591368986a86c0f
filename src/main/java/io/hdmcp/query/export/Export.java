package io.hdmcp.query.export;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.engine.result.ExportFile;
import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.Json;
import io.hdmcp.query.request.QueryResult;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A result that is written to a file. If a query has an export as its row sink, {@link ExportStore} has the engine
 * write the file, and keeps it.
 */
public final class Export implements RowSink {
    public final ExportFile.Format format;

    // ExportStore sets these fields, and the endpoints read them from other threads.
    volatile @Nullable Path path;
    volatile long bytes;
    volatile long expiresAt;
    volatile boolean isDeleted;

    public Export(ExportFile.Format format) {
        this.format = format;
    }

    @Override
    public ExportFile output() {
        return new ExportFile(path().toString(), format);
    }

    @Override
    public void accept(RowBatch batch) {
        throw new IllegalStateException("The engine writes an export's rows itself");
    }

    @Override
    public void clear() {
        // A statement that runs again overwrites the file.
    }

    public Path path() {
        return requireNonNull(path);
    }

    public boolean isDeleted() {
        return isDeleted;
    }

    /** Describes the finished file, with a link under {@code endpointUrl}, or with its path if that URL is null. */
    public ObjectNode toJson(QueryResult result, @Nullable String endpointUrl) {
        ObjectNode json = endpointUrl == null
                ? Json.object().put("path", path().toString())
                : Json.object().put("url", endpointUrl + "/exports/" + fileName(result.queryId()));
        json.put("format", format.label()).put("bytes", bytes).put("expires_at", expiresAt);
        json.set("columns", result.columnsJson());
        return json.setAll(result.summaryJson(result.summary().totalRows(), false, List.of()));
    }

    String fileName(String queryId) {
        return queryId + "." + format.label();
    }
}
