package io.hdmcp.model;

/** What a field becomes in SQL. Integers are widened, so that {@code bytes * 8} and {@code a - b} do not overflow. */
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
     * The engine carries an address as a UUID, whose casts are replaced: 128 bits that sort as a number and keep their
     * type through any query. Nothing else here is a UUID, so every UUID in a result is an address.
     */
    ADDRESS;

    public static final String ADDRESS_STORAGE_TYPE = "UUID";
}
