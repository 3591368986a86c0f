package io.hdmcp.connector;

import static java.util.stream.Collectors.joining;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.error.ErrorCode;
import io.hdmcp.model.error.Failure;
import java.util.List;

/**
 * The store failed on a fetch that includes computed columns, such as ClickHouse's ALIAS columns. Any of those columns
 * may be the cause.
 */
public final class ComputedColumnFailure extends Failure {
    public final Dataset dataset;
    public final List<Field> columns;

    /** {@code description} is a sentence that says what happened. */
    public ComputedColumnFailure(ErrorCode code, String description, Dataset dataset, List<Field> columns) {
        super(
                code,
                description + " The cause may be a column that the store computes: "
                        + Failure.quote(columns.stream().map(Field::name).collect(joining(", ")))
                        + ". Leave it out of the SQL, or exclude the rows on which it fails with WHERE.");
        this.dataset = dataset;
        this.columns = columns;
    }
}
