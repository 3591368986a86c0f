package io.hdmcp.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;

/** Locates third-party test files, which are kept outside the repository and read in place. */
public final class ExternalFiles {
    private ExternalFiles() {}

    /** Returns the path of a file under {@code shared.dir}, or skips the test if that folder is absent. */
    public static Path file(String name) {
        Path folder = Path.of(System.getProperty("shared.dir", "../shared"));
        assumeTrue(Files.isDirectory(folder), folder + " is absent");
        return folder.resolve(name);
    }
}
