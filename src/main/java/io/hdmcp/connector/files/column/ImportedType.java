package io.hdmcp.connector.files.column;

/** The type that a column is imported as. For a list, {@code inferredType} is the type of its elements. */
public record ImportedType(InferredType inferredType, boolean isList) {
    /** Whether rows imported as this type need no new import when the column's type becomes {@code other}. */
    public boolean isCompatibleWith(ImportedType other) {
        return equals(other)
                || inferredType == InferredType.EMPTY
                || (inferredType == InferredType.NULL_MARKERS && other.inferredType != InferredType.TEXT);
    }
}
