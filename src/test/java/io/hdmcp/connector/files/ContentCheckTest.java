package io.hdmcp.connector.files;

import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.connector.files.format.InputFile;
import io.hdmcp.connector.files.format.LineReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tests edit detection in a log that is too large to check whole at every append. Here a pass checks 30 bytes, and each
 * part of the log has 10.
 */
class ContentCheckTest {
    private static final int PARTS = 12;
    private static final int BYTES_PER_PASS = 30;

    @TempDir
    private Path folder;

    /** Returns a listing whose timestamps are old, so that it does not count as one that may hide an edit. */
    private static DataPath.ListedFile listing(Path file, long size) {
        return new DataPath.ListedFile(file, "key", size, 1, 1, true);
    }

    private static ImportedFile imported(Path file) {
        CRC32C zeros = new CRC32C();
        zeros.update(new byte[10]);
        List<ImportedFile.Part> parts = IntStream.range(0, PARTS)
                .mapToObj(i -> new ImportedFile.Part(
                        new LineReader.Position(10L * i, i),
                        new LineReader.Position(10L * i + 10, i + 1),
                        zeros.getValue(),
                        false,
                        ImportedChunk.pending()))
                .toList();
        return new ImportedFile(
                listing(file, 10 * PARTS),
                new ImportedFile.Format("CSV", false, null),
                parts,
                0,
                true,
                null,
                ContentCheck.Backlog.NONE,
                Map.of());
    }

    /** Edits one part, runs enough passes to check every part, and returns how many parts were found unchanged. */
    private int unchangedParts(int editedPart, boolean keepsGrowing) throws IOException {
        byte[] bytes = new byte[10 * PARTS + 10];
        bytes[10 * editedPart + 5] = 1;
        Path file = Files.write(folder.resolve("log"), bytes);
        ImportedFile state = imported(file);
        try (InputFile content = new InputFile(file)) {
            for (int pass = 1; pass <= 10 * PARTS / BYTES_PER_PASS; pass++) {
                DataPath.ListedFile now = listing(file, 10 * PARTS + (keepsGrowing ? pass : 1));
                ContentCheck check = ContentCheck.of(state, now, content, BYTES_PER_PASS);
                if (check.unchanged().size() < PARTS) {
                    return check.unchanged().size();
                }
                state = state.with(now, null, check.backlog());
            }
        }
        assertThat(state.unchecked().bytes() > 0)
                .as("more is due only if it has grown again")
                .isEqualTo(keepsGrowing);
        return PARTS;
    }

    /** The last iteration edits the appended bytes, so every imported part is unchanged. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anEditInAnyPartIsFoundWithinOneRound(boolean keepsGrowing) throws IOException {
        for (int edited = 0; edited <= PARTS; edited++) {
            assertThat(unchangedParts(edited, keepsGrowing)).isEqualTo(edited);
        }
    }
}
