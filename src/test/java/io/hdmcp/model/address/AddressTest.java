package io.hdmcp.model.address;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            10.0.0.1,               10.0.0.1
            ::ffff:10.0.0.1,        10.0.0.1
            ::FFFF:a00:1,           10.0.0.1
            0.0.0.0,                0.0.0.0
            ::,                     ::
            ::1,                    ::1
            2001:0DB8:0:0:1:0:0:1,  2001:db8::1:0:0:1
            2001:db8:0:1:1:1:1:1,   2001:db8:0:1:1:1:1:1
            """)
    void printsCanonically(String written, String printed) {
        assertThat(Address.parse(written).orElseThrow()).hasToString(printed);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "10",
                "10.1",
                "10.0.0",
                "010.0.0.1",
                "10.0.0.256",
                "10.*",
                "10.0.0.1-5",
                "0x0a.0.0.1",
                "10.0.0.0/8",
                "fe80::1%eth0",
                "localhost",
                "00:11:22:33:44:55",
                "12:30:00",
                "0123456789abcdef0123456789abcdef"
            })
    void refusesAnythingAmbiguous(String text) {
        assertThat(Address.parse(text)).isEmpty();
    }

    @Property(seed = "1", tries = 500)
    void whatIsPrintedReadsBack(@ForAll long high, @ForAll long low) {
        for (Address address : List.of(new Address(high, low), Address.ofIpv4((int) low))) {
            assertThat(Address.parse(address.toString())).contains(address);
            assertThat(Address.of(address.number())).isEqualTo(address);
        }
    }

    @Property(seed = "2", tries = 500)
    void prefixBoundsMatchArithmetic(@ForAll long high, @ForAll long low, @ForAll @IntRange(max = 128) int bits) {
        Address address = new Address(high | 1, low);
        Prefix prefix = Prefix.parse(address + "/" + bits).orElseThrow();
        BigInteger size = BigInteger.ONE.shiftLeft(128 - bits);
        BigInteger first = address.number().divide(size).multiply(size);
        assertThat(prefix.first().number()).isEqualTo(first);
        assertThat(prefix.last().number()).isEqualTo(first.add(size).subtract(BigInteger.ONE));
    }

    @Test
    void theWholeOfIpv4HoldsNoIpv6() {
        Prefix all = Prefix.parse("0.0.0.0/0").orElseThrow();
        assertThat(all.last()).hasToString("255.255.255.255");
        assertThat(all.contains(Address.parse("::1").orElseThrow())).isFalse();
    }
}
