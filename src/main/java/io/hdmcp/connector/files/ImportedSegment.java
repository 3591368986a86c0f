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
 * @param timeColumn the folded name of the dataset's time column when it was imported
 * @param timeVotes as {@link TypeInference#addTimeVotes} takes them
 */
record ImportedSegment(
        Segment segment,
        long firstLine,
        long lastLine,
        @Nullable String timeColumn,
        Map<String, Long> timeVotes,
        List<Column> columns) {
    /** {@code type} is what it was read as, given the rest of the dataset. */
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

    /** Nothing if no row has a value there. */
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
                        .anyMatch(column -> !column.type.servesAs(inference.typeOf(column.name(), column.declared)));
    }
}
