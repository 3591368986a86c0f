package io.hdmcp.connector.files;

import io.hdmcp.connector.files.format.InputFile;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Compares a file with the checksums of what was imported from it.
 *
 * @param unchanged the leading parts that still match the file
 */
record ContentCheck(List<ImportedFile.Part> unchanged, Backlog backlog) {
    /**
     * How many bytes of a growing log are checked in one pass. A larger log is checked over several passes, so that it
     * is not read in full after every append.
     */
    static final long BYTES_PER_PASS = 512 << 20;

    /** The bytes that have yet to be checked. They begin at {@code offset} and wrap around to the start of the file. */
    record Backlog(long offset, long bytes) {
        static final Backlog NONE = new Backlog(0, 0);

        Backlog withEverything() {
            return new Backlog(offset, Long.MAX_VALUE);
        }
    }

    /**
     * Checks about {@code maxBytes} of a growing log and leaves the rest as the backlog. Any other file is checked in
     * full.
     */
    static ContentCheck of(ImportedFile before, DataPath.ListedFile listed, InputFile content, long maxBytes)
            throws IOException {
        // This is checked before the file is read, because the edit that could be missed is one made during the read.
        boolean mayMissAnEdit = listed.mayHideAnEdit();
        boolean hasChanged = !listed.isUnchangedSince(before.listed());
        long dueBytes = Math.min(
                before.length(),
                hasChanged ? Long.MAX_VALUE : before.unchecked().bytes());
        boolean isGrowingLog = !content.isCompressed()
                && !before.format().isReadWhole()
                && listed.key().equals(before.listed().key())
                && (hasChanged ? listed.size() > before.listed().size() : before.isAppendedTo());
        ContentCheck check = dueBytes == 0 ? new ContentCheck(before.parts(), Backlog.NONE) : null;
        if (check == null && isGrowingLog && before.length() > maxBytes) {
            check = checkNextParts(before, content, dueBytes, maxBytes);
        }
        if (check == null) {
            check = checkAll(before, content);
        }
        return mayMissAnEdit ? new ContentCheck(check.unchanged, check.backlog.withEverything()) : check;
    }

    /**
     * Checks the next parts of the backlog. Returns null if a part has changed, because the skipped parts may then have
     * changed too.
     */
    private static @Nullable ContentCheck checkNextParts(
            ImportedFile before, InputFile content, long dueBytes, long maxBytes) throws IOException {
        List<ImportedFile.Part> parts = before.parts();
        int next = (int) parts.stream()
                .takeWhile(part -> part.to().offset() <= before.unchecked().offset())
                .count();
        // Always check the first and last parts, which differ if the log was truncated and has grown again.
        List<ImportedFile.Part> chosen = new ArrayList<>(List.of(parts.get(0), parts.get(parts.size() - 1)));
        long bytes = 0;
        while (bytes < Math.min(dueBytes, maxBytes)) {
            chosen.add(parts.get(next++ % parts.size()));
            bytes += chosen.get(chosen.size() - 1).bytes();
        }
        for (ImportedFile.Part part : chosen) {
            if (!matches(part, content.openAt(part.from().offset()))) {
                return null;
            }
        }
        return new ContentCheck(
                parts, new Backlog(parts.get(next % parts.size()).from().offset(), Math.max(0, dueBytes - bytes)));
    }

    private static ContentCheck checkAll(ImportedFile before, InputFile content) throws IOException {
        List<ImportedFile.Part> parts = before.parts();
        int count = 0;
        try (InputStream whole = content.openAt(0)) {
            while (count < parts.size() && matches(parts.get(count), whole)) {
                count++;
            }
            boolean mustReadAgain = before.format().isReadWhole() && (count < parts.size() || whole.read() >= 0);
            return new ContentCheck(parts.subList(0, mustReadAgain ? 0 : count), Backlog.NONE);
        }
    }

    private static boolean matches(ImportedFile.Part part, InputStream content) throws IOException {
        return part.checksum() == InputFile.checksum(content, part.bytes(), new CRC32C());
    }
}
