package io.hdmcp.local.files;

import io.hdmcp.failure.SetupException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A file to serve as a dataset. */
public record DataFile(String name, Path path) {
    private static final Pattern NAMED = Pattern.compile("(?s)([^=/\\\\]+)=(.+)");

    /** Reads {@code [NAME=]PATH}. The default name is the file's, up to its first dot. */
    public static DataFile parse(String argument) {
        Matcher named = NAMED.matcher(argument);
        if (named.matches() && !Files.exists(Path.of(argument))) {
            return new DataFile(identifier(named.group(1)), Path.of(named.group(2)));
        }
        Path path = Path.of(argument);
        return new DataFile(identifier(String.valueOf(path.getFileName()).replaceFirst("(?s)(?<=.)\\..*", "")), path);
    }

    static String identifier(String text) {
        return text.strip().replaceAll("[^\\p{L}\\p{Nd}_]", "_");
    }

    SetupException problem(String what) {
        return new SetupException(path + ": " + what);
    }
}
