package io.hdmcp.connector.hd;

import static io.hdmcp.cli.RunningService.START;
import static java.util.stream.Collectors.joining;

import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.ToolResult;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests each type's lowest value, highest value and NULL, from a scripted Proxy's bytes to the result's JSON. */
class FieldTypesTest {
    @AutoClose
    private static ScriptedProxy proxy;

    @AutoClose
    private static RunningService service;

    @BeforeAll
    static void start() throws Exception {
        proxy = new ScriptedProxy();
        service = RunningService.withProxy(proxy);
    }

    /**
     * Serves a dataset with one field, v, which is unaligned and follows a gap. The dataset has one record for each
     * value, and then a record in which v is NULL and its bytes are garbage.
     */
    private static void serve(String type, String datasetKeys, String... littleEndianHex) {
        int width = littleEndianHex[0].length() / 2;
        proxy.datasets =
                ("{name: 'd', record_len: %d, dataset_type: 'time_series', time_index_interval: 60, %s fields: ["
                                + "{name: 'v', type: '%s', first_byte_position: 3, last_byte_position: %d, null_bit: 10}]}")
                        .formatted(width + 4, datasetKeys, type, width + 3);
        String records = Arrays.stream(littleEndianHex)
                        .map(value -> "fffbff" + value + "ff")
                        .collect(joining()) + "000400" + "ff".repeat(width + 1);
        proxy.batches.put(START, HexFormat.of().parseHex(records));
    }

    private static ToolResult query(String sql) throws Exception {
        return service.client().execute(sql);
    }

    @ParameterizedTest
    @CsvSource({
        "8, BIGINT, BIGINT",
        "16, BIGINT, BIGINT",
        "32, BIGINT, BIGINT",
        "64, HUGEINT, BIGINT",
        "128, UHUGEINT, HUGEINT",
        "256, BIGNUM, BIGNUM"
    })
    void integersAreExact(int bits, String unsignedType, String signedType) throws Exception {
        int bytes = bits / 8;
        BigInteger half = BigInteger.ONE.shiftLeft(bits - 1);
        serve("uint" + bits, "", "00".repeat(bytes), "ff".repeat(bytes));
        query("FROM d")
                .has("columns: [{name: 'v', type: '" + unsignedType + "'}]")
                .hasRows("[[0], [" + exact(half.shiftLeft(1).subtract(BigInteger.ONE)) + "], [null]]");
        serve("int" + bits, "", "00".repeat(bytes - 1) + "80", "ff".repeat(bytes - 1) + "7f", "ff".repeat(bytes));
        query("FROM d")
                .has("columns: [{name: 'v', type: '" + signedType + "'}]")
                .hasRows("[[" + exact(half.negate()) + "], [" + exact(half.subtract(BigInteger.ONE))
                        + "], [-1], [null]]");
    }

    private static String exact(BigInteger number) {
        return number.bitLength() > 53 ? "'" + number + "'" : number.toString();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            float     | 0000c03f 0000807f 0000c07f                           | [1.5], ['Infinity'], ['NaN']
            double    | ffffffffffffefff 9a9999999999b93f                    | [-1.7976931348623157E308], [0.1]
            boolean   | 00 01 80                                             | [false], [true], [true]
            string    | 00000000 61620000 c3a9c3a9 61006200 61ff6200 616263c3 | [''], ['ab'], ['éé'], ['a\\u0000b'], ['a\\ufffdb'], ['abc\\ufffd']
            ipv4      | 00000000 0100000a ffffffff                           | ['0.0.0.0'], ['10.0.0.1'], ['255.255.255.255']
            timestamp | 0000000000000000 ffffffffffffffff 0140204648470600   | ['1970-01-01T00:00:00Z'], ['1969-12-31T23:59:59.999999Z'], ['2026-01-01T00:00:00.000001Z']
            """)
    void otherTypesArriveAsStored(String type, String values, String rows) throws Exception {
        serve(type, "", values.split(" "));
        query("FROM d").hasRows("[" + rows + ", [null]]");
    }

    @Test
    void eachIpv6AddressMatchesItsOwnRowAndSortsAsANumber() throws Exception {
        serve(
                "ipv6",
                "",
                "ff".repeat(16),
                "01" + "00".repeat(13) + "80fe",
                "0100000affff" + "00".repeat(10),
                "01" + "00".repeat(15),
                "00".repeat(16));
        String highest = "ffff:".repeat(7) + "ffff";
        query("FROM d ORDER BY v").hasRows("[['::'], ['::1'], ['10.0.0.1'], ['fe80::1'], ['" + highest + "'], [null]]");
        for (String address : List.of("::", "::1", "10.0.0.1", "fe80::1", highest)) {
            query("SELECT v, v::VARCHAR FROM d WHERE v = '" + address + "'")
                    .hasRows("[['%1$s', '%1$s']]".formatted(address));
        }
        query("FROM d WHERE v = '::ffff:10.0.0.1'").hasRows("[['10.0.0.1']]");
        query("FROM d WHERE v = '0.0.0.1'").hasRows("[]");
        query("FROM d WHERE v <<= 'fe80::/10'").hasRows("[['fe80::1']]");
        query("SELECT count(*) FROM d WHERE NOT v <<= '10.0.0.0/8'").hasRows("[[4]]");
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            minutes,      uint8,  02,               2026-01-01T00:02:00Z
            seconds,      int8,   fe,               2025-12-31T23:59:58Z
            milliseconds, uint16, 5fea,             2026-01-01T00:00:59.999Z
            nanoseconds,  uint64, 01ca9a3b00000000, 2026-01-01T00:00:01.000000001Z
            """)
    void compressedTimesAreRestored(String unit, String type, String offset, String time) throws Exception {
        serve(type, "compressed_time_fields: [{name: 'v', time_compression: '" + unit + "'}],", offset);
        query("FROM d").hasRows("[['" + time + "'], [null]]");
    }

    @Test
    void a256BitColumnIsComparedAndSummedExactly() throws Exception {
        serve("uint256", "", "ff".repeat(32), "fe" + "ff".repeat(31));
        BigInteger highest = BigInteger.ONE.shiftLeft(256).subtract(BigInteger.ONE);
        query("SELECT count(*) FROM d WHERE v = '" + highest + "'").hasRows("[[1]]");
        query("SELECT sum(v) FROM d").hasRows("[['" + highest.shiftLeft(1).subtract(BigInteger.ONE) + "']]");
        query("SELECT count(*) FROM d WHERE v = " + highest).failsWith("INVALID_SQL", "quoted digits");
    }

    @Test
    void aCompressedTimeThatOverflowsIsAnError() throws Exception {
        serve("uint64", "compressed_time_fields: [{name: 'v', time_compression: 'seconds'}],", "ff".repeat(8));
        query("FROM d").failsWith("UPSTREAM", "compressed time 'v'");
    }

    @Test
    void aNanosecondTimeFieldIsTrimmedToTheRecord() throws Exception {
        serve(
                "uint64",
                "time_index_field: 0, compressed_time_fields: [{name: 'v', time_compression: 'nanoseconds'}],",
                "00".repeat(8));
        // The first record is one nanosecond before a whole second, and the next is exactly on that second.
        proxy.batches.put(START, HexFormat.of().parseHex("000000ffc99a3b0000000000" + "00000000ca9a3b0000000000"));
        service.client().execute("FROM d", "start_time: " + (START + 1)).hasRows("[['2026-01-01T00:00:01Z']]");
        service.client().execute("FROM d", "end_time: " + (START + 1)).hasRows("[['2026-01-01T00:00:00.999999999Z']]");
    }

    @Test
    void anAddressLiteralMeetsOnlyIntegersThatCanHoldIt() throws Exception {
        serve("uint32", "", "0101a8c0");
        query("FROM d WHERE v BETWEEN '192.168.0.0' AND '192.168.255.255'").hasRows("[[3232235777]]");
        serve("int32", "", "0101a8c0");
        query("FROM d WHERE v = '192.168.1.1'").failsWith("INVALID_SQL", "wide enough");
        serve("uint128", "", "01" + "00".repeat(13) + "80fe");
        query("SELECT count(*) FROM d WHERE v = 'fe80::1'").hasRows("[[1]]");
    }
}
