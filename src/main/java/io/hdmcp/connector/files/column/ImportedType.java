package io.hdmcp.connector.files.column;

/** How a column is read. For a list, {@code inferredType} is that of its elements. */
public record ImportedType(InferredType inferredType, boolean isList) {
    /** Whether rows that were imported as this type are what {@code other} would have made of them. */
    public boolean servesAs(ImportedType other) {
        return equals(other)
                || inferredType == InferredType.EMPTY
                || (inferredType == InferredType.NULL_MARKERS && other.inferredType != InferredType.TEXT);
    }
}
