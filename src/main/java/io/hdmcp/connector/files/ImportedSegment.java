package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.InferredType;
import io.hdmcp.connector.files.column.TypeInference;
import io.hdmcp.segment.Segment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A segment of one of the user's files, and how its columns were read.
 *
 * @param location the file and line of its first row
 */
record ImportedSegment(
        Segment segment, String location, @Nullable String timeColumn, List<Column> columns) {

    /**
     * @param candidateTypes the types that the file's format allows for the column
     * @param type what it was read as, given the rest of the dataset
     * @param ownType the first type that fits these rows alone, with the value that ruled out those before it
     */
    record Column(
            ColumnStatistics statistics,
            List<InferredType> candidateTypes,
            InferredType type,
            TypeInference.Evidence ownType) {
        private boolean isOutdated(TypeInference inference) {
            InferredType now = inference.typeOf(statistics.name(), candidateTypes);
            return now != type
                    && type != InferredType.EMPTY
                    && (type != InferredType.NULL_MARKERS || now == InferredType.TEXT);
        }
    }

    long rows() {
        return segment.rows();
    }

    /** Whether its rows must be imported again. */
    boolean isOutdated(TypeInference inference) {
        return segment.isDamaged() || columns.stream().anyMatch(column -> column.isOutdated(inference));
    }
}
