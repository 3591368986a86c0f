package io.hdmcp.model;

/** The SQL type of a field. Integers are widened, so that {@code bytes * 8} and {@code a - b} do not overflow. */
public enum SqlType {
    BIGINT,
    HUGEINT,
    UHUGEINT,
    BIGNUM,
    FLOAT,
    DOUBLE,
    DECIMAL,
    BOOLEAN,
    VARCHAR,
    TIMESTAMP,
    TIMESTAMP_NS,
    LIST,
    /**
     * An IP address. The engine stores it as a UUID with replaced casts, because a UUID has 128 bits, sorts as a
     * number, and keeps its type through any query. Nothing else uses UUID, so every UUID in a result is an address.
     */
    ADDRESS;

    public static final String ADDRESS_STORAGE_TYPE = "UUID";
}
