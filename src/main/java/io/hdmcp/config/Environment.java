package io.hdmcp.config;

import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Typed reads of environment variables. An empty variable counts as unset, and every error names its variable. */
final class Environment {
    private static final Pattern AMOUNT = Pattern.compile("(\\d{1,12}(?:\\.\\d{1,6})?) ?([A-Za-z]*)");
    private static final Map<String, Long> BYTE_UNITS = Map.of(
            "kb",
            1_000L,
            "mb",
            1_000_000L,
            "gb",
            1_000_000_000L,
            "tb",
            1_000_000_000_000L,
            "kib",
            1L << 10,
            "mib",
            1L << 20,
            "gib",
            1L << 30,
            "tib",
            1L << 40);

    private final Map<String, String> variables;

    Environment(Map<String, String> variables) {
        this.variables = variables;
    }

    Optional<String> text(String name) {
        return Optional.ofNullable(variables.get(name)).map(String::strip).filter(value -> !value.isEmpty());
    }

    /**
     * Reads a variable. {@code parser} returns empty for an invalid value, and {@code expected} describes valid values.
     */
    <T> Optional<T> read(String name, String expected, Function<String, Optional<T>> parser) {
        return text(name)
                .map(value -> parser.apply(value)
                        .orElseThrow(() -> new SetupException(
                                name + " is " + Failure.quote(value) + ", but must be " + expected + ".")));
    }

    Optional<String> matching(String name, String expected, String pattern) {
        return read(name, expected, value -> Optional.of(value).filter(text -> text.matches(pattern)));
    }

    /** Reads an http or https URL. The error does not repeat the value, which may contain a password. */
    Optional<URI> url(String name) {
        return text(name)
                .map(value -> webUrl(value)
                        .orElseThrow(() -> new SetupException(
                                name + " must be an http or https URL, with no user or password in it.")));
    }

    static Optional<URI> webUrl(String text) {
        try {
            return Optional.of(new URI(text))
                    .filter(url -> text.matches("https?://.*")
                            && url.getHost() != null
                            && url.getUserInfo() == null
                            && url.getFragment() == null);
        } catch (URISyntaxException broken) {
            return Optional.empty();
        }
    }

    static List<String> items(String commaSeparated) {
        return List.of(commaSeparated.split("\\s*,\\s*", -1));
    }

    int integer(String name, int min, int max, int defaultValue) {
        return read(
                        name,
                        "a whole number from " + min + " to " + max,
                        value -> Optional.of(value)
                                .filter(digits -> digits.matches("\\d{1,9}"))
                                .map(Integer::valueOf)
                                .filter(number -> number >= min && number <= max))
                .orElse(defaultValue);
    }

    int port(String name, int defaultValue) {
        return integer(name, 0, 65_535, defaultValue);
    }

    Duration duration(String name, Duration defaultValue) {
        return read(name, "a duration above zero with its unit, such as 500ms, 50s or 15m", Durations::parse)
                .orElse(defaultValue);
    }

    long bytes(String name, long min, long defaultValue) {
        String expected = "a size of at least " + min / 1_000_000 + "MB with its unit, such as 2GB or 512MiB";
        return read(name, expected, value -> parseBytes(value).filter(bytes -> bytes >= min))
                .orElse(defaultValue);
    }

    private static Optional<Long> parseBytes(String value) {
        Matcher amount = AMOUNT.matcher(value);
        if (!amount.matches()) {
            return Optional.empty();
        }
        return Optional.ofNullable(BYTE_UNITS.get(amount.group(2).toLowerCase(Locale.ROOT)))
                .map(unit -> (long) (Double.parseDouble(amount.group(1)) * unit));
    }

    Optional<InetAddress> address(String name) {
        return read(name, "an IP address or a host name that resolves", value -> {
            try {
                return Optional.of(InetAddress.getAllByName(value)[0]);
            } catch (UnknownHostException unknown) {
                return Optional.empty();
            }
        });
    }

    /** A comma-separated list, in lower case, each of whose items matches {@code item}. */
    Set<String> list(String name, String expected, String item) {
        return read(
                        name,
                        expected,
                        value -> Optional.of(Set.copyOf(
                                        List.of(value.toLowerCase(Locale.ROOT).split("\\s*,\\s*"))))
                                .filter(items -> items.stream().allMatch(each -> each.matches(item))))
                .orElse(Set.of());
    }
}
