package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.ColumnProfile;
import io.hdmcp.connector.files.column.DeclaredType;
import io.hdmcp.connector.files.column.ImportedType;
import io.hdmcp.connector.files.column.TypeInference;
import io.hdmcp.model.Field;
import io.hdmcp.model.SqlNames;
import io.hdmcp.segment.Segment;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A segment of one of the user's files, and how its columns were read.
 *
 * @param timeColumn the case-folded name of the dataset's time column when the segment was imported
 * @param timeVotes how many rows suggest each column as the time column; see {@link TypeInference#addTimeVotes}
 */
record ImportedSegment(
        Segment segment,
        long firstLine,
        long lastLine,
        @Nullable String timeColumn,
        Map<String, Long> timeVotes,
        List<Column> columns) {
    /** One column of the segment. {@code type} is the type that it was parsed as, inferred from the whole dataset. */
    record Column(ColumnStatistics statistics, DeclaredType declared, ImportedType type, ColumnProfile profile) {
        String name() {
            return statistics.name();
        }

        Column merge(Column other) {
            return new Column(statistics.merge(other.statistics), declared, type, profile.merge(other.profile));
        }
    }

    long rows() {
        return segment.rows();
    }

    /** Returns the field's statistics, or empty if no row of this segment has a value in the field. */
    Optional<ColumnStatistics> statisticsOf(Field field) {
        return columns.stream()
                .map(Column::statistics)
                .filter(column -> column.nonNullCount() > 0
                        && SqlNames.foldCase(column.name()).equals(SqlNames.foldCase(field.name())))
                .findFirst();
    }

    void addTo(TypeInference inference) {
        inference.addTimeVotes(timeVotes);
        columns.forEach(column -> inference.add(column.name(), column.declared, column.profile));
    }

    boolean isOutdated(TypeInference inference) {
        return !inference.timeColumn().equals(Optional.ofNullable(timeColumn))
                || columns.stream()
                        .anyMatch(column ->
                                !column.type.isCompatibleWith(inference.typeOf(column.name(), column.declared)));
    }
}
