package io.hdmcp.engine.address;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import com.maxmind.db.DatabaseRecord;
import com.maxmind.db.Reader;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.Prefix;
import io.hdmcp.model.error.Failure;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Looks up one field of an address in the first database that has a value for it. A database search takes microseconds,
 * so each answer is cached for the surrounding network. Thread-safe without locks: a lost cache write only costs
 * another search.
 */
final class MmdbLookup {
    private static final int INDEX_BITS = 18;

    /**
     * The prefix lengths of the hash table's keys. An answer is cached under the shortest prefix that fits inside the
     * network that the database returned.
     */
    private static final int[] IPV4_LENGTHS = {128};

    private static final int[] IPV6_LENGTHS = {32, 48, 64, 128};

    /** Stands for NULL in the caches. */
    private static final Object ABSENT = new Object();

    private final MmdbField field;
    private final List<Reader> databases;
    private final @Nullable Entry[] entries = new Entry[1 << INDEX_BITS];

    /**
     * For each IPv4 /16, either its answer or an array of the answers for its /24s. Smaller networks go in the hash
     * table. This cache can grow to 64 MB.
     */
    private final @Nullable Object[] ipv4Blocks = new Object[1 << 16];

    /** Interns the answers, each of which is a Long or a {@link NativeText}. */
    private final Map<Object, Object> answers = new ConcurrentHashMap<>();

    private record Entry(long high, long low, int bits, Object answer) {}

    MmdbLookup(MmdbField field, List<Reader> databases) {
        this.field = field;
        this.databases = databases;
    }

    @Nullable
    Object find(Address address) {
        Object answer = address.isIpv4() ? ipv4Blocks[(int) (address.ipv4Number() >> 16)] : null;
        if (answer instanceof Object[] blocks) {
            answer = blocks[(int) (address.ipv4Number() >> 8 & 255)];
        }
        answer = answer != null ? answer : findHashed(address);
        return ABSENT.equals(answer) ? null : answer;
    }

    private Object findHashed(Address address) {
        for (int bits : lengthsFor(address)) {
            long high = address.high() & Prefix.mask(bits);
            long low = address.low() & Prefix.mask(bits - Long.SIZE);
            Entry entry = entries[AddressTexts.hash(high, low, bits, INDEX_BITS)];
            if (entry != null && entry.low == low && entry.high == high && entry.bits == bits) {
                return entry.answer;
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

    private Object search(Address address) throws IOException {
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
        Object answer = value == null
                ? ABSENT
                : answers.computeIfAbsent(value, first -> first instanceof String text ? new NativeText(text) : first);
        if (address.isIpv4() && length <= 24) {
            cacheBlocks((int) (address.ipv4Number() >> 8), 1 << (24 - length), answer);
        } else {
            cacheHashed(address, Prefix.bitsFor(address, length, length), answer);
        }
        return answer;
    }

    /**
     * Caches the answer for a network that consists of {@code count} /24s and includes the /24 numbered {@code block}.
     */
    private void cacheBlocks(int block, int count, Object answer) {
        int first = block & -count;
        if (count >= 256) {
            Arrays.fill(ipv4Blocks, first >> 8, (first + count) >> 8, answer);
        } else {
            Object[] blocks = ipv4Blocks[first >> 8] instanceof Object[] known ? known : new Object[256];
            Arrays.fill(blocks, first & 255, (first & 255) + count, answer);
            ipv4Blocks[first >> 8] = blocks;
        }
    }

    private void cacheHashed(Address address, int networkBits, Object answer) {
        int bits = IntStream.of(lengthsFor(address))
                .filter(each -> each >= networkBits)
                .findFirst()
                .orElseThrow();
        long high = address.high() & Prefix.mask(bits);
        long low = address.low() & Prefix.mask(bits - Long.SIZE);
        entries[AddressTexts.hash(high, low, bits, INDEX_BITS)] = new Entry(high, low, bits, answer);
    }
}
