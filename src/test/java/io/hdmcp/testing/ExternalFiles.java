package io.hdmcp.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;

/** Other people's files, which are read in place and are no part of the project. */
public final class ExternalFiles {
    private ExternalFiles() {}

    /** Skips the test where the folder is absent. */
    public static Path file(String name) {
        Path folder = Path.of(System.getProperty("shared.dir", "../shared"));
        assumeTrue(Files.isDirectory(folder), folder + " is absent");
        return folder.resolve(name);
    }
}
