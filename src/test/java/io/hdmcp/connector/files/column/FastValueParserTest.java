package io.hdmcp.connector.files.column;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.model.address.Address;
import java.time.ZoneId;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Compares the fast parsers with the general ones, on common values with a few characters changed. */
class FastValueParserTest {
    private static final List<String> USUAL = List.of(
            "0",
            "443",
            "999999999999999999",
            "0.163820",
            "12345678.123456",
            "10.0.0.1",
            "255.255.255.255",
            "1767225600",
            "1767225600.25",
            "1767225600123456789",
            "2024-02-29",
            "2026-01-31T12:00:59Z",
            "2025-10-26 02:30:00.123456789",
            "2024-02-29+23:59:59.5+0100",
            "2026-01-01T00:00:00-03:30");
    private static final String CHARACTERS = "0012345599.-+: TZe";

    @Test
    void theFastParsersAgreeWithTheFullOnes() {
        Random random = new Random(8);
        ZoneId zone = ZoneId.of("Europe/Berlin");
        TimeParser times = new TimeParser(
                new ReadOptions(null, zone, ReadOptions.RepeatedHour.FIRST, null, null, Set.of(), null, null),
                true,
                false);
        int[] quick = new int[5];
        for (int i = 0; i < 200_000; i++) {
            StringBuilder changed = new StringBuilder(USUAL.get(random.nextInt(USUAL.size())));
            for (int edits = random.nextInt(3); edits > 0; edits--) {
                int at = random.nextInt(changed.length() + 1);
                changed.replace(
                        at,
                        at + random.nextInt(2),
                        changed.length() > 1 && random.nextInt(4) == 0
                                ? ""
                                : "" + CHARACTERS.charAt(random.nextInt(CHARACTERS.length())));
            }
            String text = changed.toString();
            byte[] bytes = ("7" + text).getBytes(UTF_8);
            int end = bytes.length;
            quick[0] += compare(
                    text,
                    FastValueParser.integer(bytes, 1, end),
                    () -> NumberParser.integer(text, 64).longValue());
            quick[1] += compare(
                    text,
                    FastValueParser.decimal(bytes, 1, end),
                    () -> Double.doubleToRawLongBits(NumberParser.decimal(text)));
            quick[2] += compare(
                    text,
                    FastValueParser.ipv4(bytes, 1, end),
                    () -> Address.parse(text).orElseThrow().low());
            quick[3] += compare(
                    text, FastValueParser.unixMicros(bytes, 1, end), () -> times.micros(text, InferredType.TIME));
            quick[4] += compare(
                    text, FastValueParser.isoMicros(bytes, 1, end, times), () -> times.micros(text, InferredType.TIME));
        }
        assertThat(IntStream.of(quick).min().orElseThrow())
                .as("the fewest that one of them read")
                .isGreaterThan(10_000);
    }

    private static int compare(String text, long quick, Supplier<Long> defined) {
        if (quick == FastValueParser.NOT_PARSED) {
            return 0;
        }
        assertThat(quick).as(text).isEqualTo(defined.get());
        return 1;
    }
}
