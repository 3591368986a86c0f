package io.hdmcp.engine.address;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import com.maxmind.db.DatabaseRecord;
import com.maxmind.db.Reader;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.Prefix;
import io.hdmcp.model.error.Failure;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds one field of an address in the first database that has it. A database takes microseconds to answer, so each answer
 * is cached for the addresses around it that share it. Any thread may use it: an entry is immutable, and a lost write only costs another search.
 */
final class MmdbLookup {
    private static final int INDEX_BITS = 18;

    /** An answer is cached under the first of these prefix lengths that lies within the database's network. They count over 128 bits. */
    private static final int[] IPV4_LENGTHS = {112, 120, 128};

    private static final int[] IPV6_LENGTHS = {32, 48, 64, 128};

    private final MmdbField field;
    private final List<Reader> databases;
    private final @Nullable Entry[] entries = new Entry[1 << INDEX_BITS];

    /** {@code value} is a Long or a {@link NativeText}. */
    private record Entry(
            long high, long low, int bits, @Nullable Object value) {}

    MmdbLookup(MmdbField field, List<Reader> databases) {
        this.field = field;
        this.databases = databases;
    }

    @Nullable
    Object find(Address address) {
        for (int bits : lengthsFor(address)) {
            long high = address.high() & Prefix.mask(bits);
            long low = address.low() & Prefix.mask(bits - Long.SIZE);
            Entry entry = entries[AddressTexts.hash(high, low, bits, INDEX_BITS)];
            if (entry != null && entry.low == low && entry.high == high && entry.bits == bits) {
                return entry.value;
            }
        }
        try {
            return search(address);
        } catch (IOException damaged) {
            throw new Failure(
                    INVALID_SQL, "A database of HD_MCP_MMDB is damaged. Have the operator download it again.");
        }
    }

    private static int[] lengthsFor(Address address) {
        return address.isIpv4() ? IPV4_LENGTHS : IPV6_LENGTHS;
    }

    private @Nullable Object search(Address address) throws IOException {
        InetAddress wanted = InetAddress.getByAddress(address.bytes());
        Object value = null;
        int length = 0;
        for (Reader database : databases) {
            if (value == null && (address.isIpv4() || database.getMetadata().ipVersion() == 6)) {
                DatabaseRecord<?> found = database.getRecord(wanted, Map.class);
                length = Math.max(length, found.network().prefixLength());
                value = found.data() instanceof Map<?, ?> entry
                        ? field.in(entry).orElse(null)
                        : null;
            }
        }
        int shared = Prefix.bitsFor(address, length, length);
        int bits = IntStream.of(lengthsFor(address))
                .filter(each -> each >= shared)
                .findFirst()
                .orElseThrow();
        Entry entry = new Entry(
                address.high() & Prefix.mask(bits),
                address.low() & Prefix.mask(bits - Long.SIZE),
                bits,
                value instanceof String text ? new NativeText(text) : value);
        entries[AddressTexts.hash(entry.high, entry.low, bits, INDEX_BITS)] = entry;
        return entry.value;
    }
}
