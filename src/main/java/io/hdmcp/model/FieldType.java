package io.hdmcp.model;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** How a value is stored in a record. Numbers are little-endian. */
public enum FieldType {
    UINT8(1, SqlType.BIGINT),
    INT8(1, SqlType.BIGINT),
    UINT16(2, SqlType.BIGINT),
    INT16(2, SqlType.BIGINT),
    UINT32(4, SqlType.BIGINT),
    INT32(4, SqlType.BIGINT),
    UINT64(8, SqlType.HUGEINT),
    INT64(8, SqlType.BIGINT),
    UINT128(16, SqlType.UHUGEINT),
    INT128(16, SqlType.HUGEINT),
    UINT256(32, SqlType.BIGNUM),
    INT256(32, SqlType.BIGNUM),
    FLOAT(4, SqlType.FLOAT),
    DOUBLE(8, SqlType.DOUBLE),
    /** An int128 with its field's scale. HD has no such type. */
    DECIMAL(16, SqlType.DECIMAL),
    BOOLEAN(1, SqlType.BOOLEAN),
    /** UTF-8 text, padded with zero bytes to the field's fixed width. */
    STRING(0, SqlType.VARCHAR),
    /** UTF-8 of any length, which follows the record; see {@link RecordSizes}. */
    TEXT(8, SqlType.VARCHAR),
    IPV4(4, SqlType.ADDRESS),
    IPV6(16, SqlType.ADDRESS),
    /** Microseconds since 1970, UTC. */
    TIMESTAMP(8, SqlType.TIMESTAMP);

    private final int bytes;
    private final SqlType sqlType;

    FieldType(int bytes, SqlType sqlType) {
        this.bytes = bytes;
        this.sqlType = sqlType;
    }

    public static Optional<FieldType> named(String name) {
        return Arrays.stream(values())
                .filter(type -> type != DECIMAL && type.schemaName().equals(name))
                .findFirst();
    }

    public String schemaName() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Returns the width in bytes, or 0 if each field of this type sets its own width. */
    public int bytes() {
        return bytes;
    }

    public SqlType sqlType() {
        return sqlType;
    }

    public boolean isInteger() {
        return name().contains("INT");
    }

    public boolean isSigned() {
        return name().startsWith("INT") || this == TIMESTAMP;
    }

    /** Returns whether this is an integer type that can hold every unsigned number of {@code bits} bits. */
    public boolean holdsUnsigned(int bits) {
        return isInteger() && bytes * 8 - (isSigned() ? 1 : 0) >= bits;
    }
}
