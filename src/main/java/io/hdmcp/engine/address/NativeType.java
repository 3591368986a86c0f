package io.hdmcp.engine.address;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import com.sun.jna.Pointer;
import io.hdmcp.model.LittleEndian;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.error.Failure;
import java.math.BigInteger;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One of DuckDB's types, and how its values are read from a vector and written to one. */
public final class NativeType<T> {
    public static final NativeType<String> VARCHAR = new NativeType<>(
            17,
            16,
            (in, row) -> NativeVector.text(in.values, row),
            (out, row, text) -> out.setText(row, new NativeText(text)));
    /** VARCHAR, for results that are already in DuckDB's string layout, such as those from a cache. */
    static final NativeType<NativeText> PREPARED_TEXT = new NativeType<>(
            17, 16, (in, row) -> new NativeText(NativeVector.text(in.values, row)), NativeVector::setText);

    public static final NativeType<Long> BIGINT = int64(5);
    public static final NativeType<Long> TIMESTAMPTZ = int64(31);
    public static final NativeType<Long> TIMESTAMP_NS = int64(22);

    public static final NativeType<Boolean> BOOLEAN = new NativeType<>(
            1,
            1,
            (in, row) -> in.values.get(row) != 0,
            (out, row, value) -> out.values.put(row, (byte) (value ? 1 : 0)));

    public static final NativeType<Address> ADDRESS =
            new NativeType<>(27, 16, (in, row) -> NativeVector.address(in.values, row), NativeVector::setAddress);

    public static final NativeType<BigInteger> HUGEINT = integer(16, 16, true);
    public static final NativeType<BigInteger> UHUGEINT = integer(32, 16, false);

    /** Every integer type but {@link #UHUGEINT}. */
    public static final List<NativeType<BigInteger>> INTEGERS = List.of(
            integer(2, 1, true),
            integer(3, 2, true),
            integer(4, 4, true),
            integer(5, 8, true),
            integer(6, 1, false),
            integer(7, 2, false),
            integer(8, 4, false),
            integer(9, 8, false),
            HUGEINT);

    interface Reader<T> {
        T read(NativeVector in, int row);
    }

    interface Writer<T> {
        void write(NativeVector out, int row, T value);
    }

    /** The type's number in the C enum {@code duckdb_type}. */
    final int id;

    final Reader<T> reader;
    final Writer<T> writer;
    private final int bytes;

    private NativeType(int id, int bytes, Reader<T> reader, Writer<T> writer) {
        this.id = id;
        this.bytes = bytes;
        this.reader = reader;
        this.writer = writer;
    }

    /** Returns the SQL name. Valid only for the types that an {@link InfallibleFunction} can return. */
    String name() {
        return id == VARCHAR.id ? "VARCHAR" : id == ADDRESS.id ? SqlType.ADDRESS_STORAGE_TYPE : "BIGINT";
    }

    void write(NativeVector out, int row, @Nullable T value) {
        if (value == null) {
            out.setNull(row);
        } else {
            writer.write(out, row, value);
        }
    }

    NativeVector vector(Pointer handle, int rows) {
        return new NativeVector(handle, rows, bytes);
    }

    private static NativeType<Long> int64(int id) {
        return new NativeType<>(
                id,
                8,
                (in, row) -> in.values.getLong(row * 8),
                (out, row, value) -> out.values.putLong(row * 8, value));
    }

    private static NativeType<BigInteger> integer(int id, int bytes, boolean signed) {
        return new NativeType<>(
                id, bytes, (in, row) -> LittleEndian.read(in.values, row * bytes, bytes, signed), (out, row, value) -> {
                    if (value.bitLength() > bytes * 8 - (signed ? 1 : 0)) {
                        throw new Failure(
                                INVALID_SQL,
                                "The number " + value
                                        + " does not fit that type. Use BIGINT for IPv4, or UHUGEINT for IPv6.");
                    }
                    out.values.put(row * bytes, LittleEndian.bytes(value, bytes));
                });
    }
}
