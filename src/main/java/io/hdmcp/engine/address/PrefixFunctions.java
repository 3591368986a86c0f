package io.hdmcp.engine.address;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import io.hdmcp.model.SqlType;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.AddressOperations;
import io.hdmcp.model.address.NamedNetworks;
import io.hdmcp.model.address.Prefix;
import io.hdmcp.model.address.PrefixIndex;
import io.hdmcp.model.error.Failure;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The SQL functions that search a {@link PrefixIndex}: ip_label, and those that compute the key for a join with a list
 * of prefixes. A function cannot tell which statement called it, so each index has a number that the statement passes
 * as an argument. Thread-safe.
 */
public final class PrefixFunctions {
    /** The name of the connection variable that holds the number of the named networks' index. */
    public static final String NETWORKS_VARIABLE = "hd_networks";

    /**
     * The variable is not set during planning. hd_index then fails, which stops the optimiser from constant-folding a
     * call to ip_label.
     */
    public static final String MACROS = "CREATE MACRO ip_label(addr) AS hd_label(addr, hd_index(coalesce(getvariable('"
            + NETWORKS_VARIABLE + "'), 0)));";

    private final Map<Long, Shared> byNumber = new ConcurrentHashMap<>();
    private final AtomicLong numbers = new AtomicLong();

    /** An index that SQL can use until it is closed. */
    public final class Shared implements AutoCloseable {
        public final long number = numbers.incrementAndGet();
        private final PrefixIndex index;
        private final @Nullable NativeText[] nameOfPiece;

        private Shared(PrefixIndex index, @Nullable NativeText[] nameOfPiece) {
            this.index = index;
            this.nameOfPiece = nameOfPiece;
        }

        @Override
        public void close() {
            byNumber.remove(number);
        }
    }

    public Shared share(Collection<Prefix> prefixes) {
        return add(new Shared(new PrefixIndex(prefixes), new NativeText[0]));
    }

    public Shared share(NamedNetworks networks) {
        PrefixIndex index = new PrefixIndex(networks.names().keySet());
        @Nullable NativeText[] names = new NativeText[index.pieceCount()];
        networks.names().entrySet().stream()
                .sorted(Comparator.comparingInt(network -> network.getKey().bits()))
                .forEach(network -> Arrays.fill(
                        names,
                        index.pieceOf(network.getKey().first()),
                        index.pieceOf(network.getKey().last()) + 1,
                        new NativeText(network.getValue())));
        return add(new Shared(index, names));
    }

    private Shared add(Shared shared) {
        byNumber.put(shared.number, shared);
        return shared;
    }

    public void register(FunctionRegistry registry) {
        registry.registerFunction("hd_index", NativeType.BIGINT, NativeType.BIGINT, number -> numbered(number).number);
        registry.registerFunction(
                "hd_first_piece",
                NativeType.VARCHAR,
                NativeType.BIGINT,
                NativeType.BIGINT,
                (net, number) -> pieceOfEnd(net, number, Prefix::first));
        registry.registerFunction(
                "hd_last_piece",
                NativeType.VARCHAR,
                NativeType.BIGINT,
                NativeType.BIGINT,
                (net, number) -> pieceOfEnd(net, number, Prefix::last));
        register(
                registry,
                "hd_piece",
                NativeType.BIGINT,
                (shared, piece, out, row) -> out.values.putLong(row * Long.BYTES, piece));
        register(
                registry,
                "hd_label",
                NativeType.PREPARED_TEXT,
                (shared, piece, out, row) -> NativeType.PREPARED_TEXT.write(out, row, shared.nameOfPiece[piece]));
    }

    private long pieceOfEnd(String net, long number, Function<Prefix, Address> end) {
        Prefix prefix = AddressOperations.prefix(net);
        PrefixIndex index = numbered(number).index;
        if (!index.isCutAtEndsOf(prefix)) {
            throw new Failure(
                    INVALID_SQL,
                    "A joined list of prefixes is read twice, and returned different rows the second time. Remove random() from its query, and add an ORDER BY to any LIMIT.");
        }
        return index.pieceOf(end.apply(prefix));
    }

    private Shared numbered(long number) {
        Shared shared = byNumber.get(number);
        if (shared == null) {
            throw new Failure(
                    INVALID_SQL,
                    "ip_label cannot be evaluated while the query is planned. Call it in a SELECT list or a condition.");
        }
        return shared;
    }

    private interface PieceWriter {
        void write(Shared shared, int piece, NativeVector out, int row);
    }

    private void register(FunctionRegistry registry, String name, NativeType<?> result, PieceWriter writer) {
        registry.registerInfallible(
                name,
                new InfallibleFunction(List.of(SqlType.ADDRESS_STORAGE_TYPE, "BIGINT"), result, (in, out, rows) -> {
                    Shared shared = numbered(in[1].bigint(0));
                    for (int row = 0; row < rows; row++) {
                        if (in[0].isNull(row)) {
                            out.setNull(row);
                        } else {
                            writer.write(shared, shared.index.pieceOf(in[0].address(row)), out, row);
                        }
                    }
                }));
    }
}
