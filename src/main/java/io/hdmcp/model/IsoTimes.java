package io.hdmcp.model;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.Locale;
import java.util.OptionalLong;

/** Parses the ISO 8601 times that callers supply. */
public final class IsoTimes {
    /**
     * The year 5138 in Unix seconds. Any time since 1973 that is given in milliseconds by mistake exceeds this limit.
     */
    public static final long MAX_SECONDS = 100_000_000_000L;

    private static final DateTimeFormatter ISO_8601 = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendPattern("uuuu-MM-dd['T'HH:mm[:ss")
            .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
            .appendPattern("][")
            .parseLenient()
            .appendOffset("+HH", "Z")
            .appendPattern("]]")
            .parseDefaulting(ChronoField.HOUR_OF_DAY, 0)
            .parseDefaulting(ChronoField.OFFSET_SECONDS, 0)
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    private IsoTimes() {}

    /**
     * Returns the time in Unix seconds, or empty unless the text is a whole second from 1970 up to
     * {@link #MAX_SECONDS}.
     */
    public static OptionalLong isoSeconds(String text) {
        try {
            Instant time = ISO_8601.parse(text.strip().replaceFirst(" ", "T"), Instant::from);
            boolean usable = time.getNano() == 0 && time.getEpochSecond() >= 0 && time.getEpochSecond() < MAX_SECONDS;
            return usable ? OptionalLong.of(time.getEpochSecond()) : OptionalLong.empty();
        } catch (DateTimeException unreadable) {
            return OptionalLong.empty();
        }
    }
}
