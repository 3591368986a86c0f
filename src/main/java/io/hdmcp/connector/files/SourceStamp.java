package io.hdmcp.connector.files;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/**
 * A file's identity, size and modification time when it was imported. They reveal an obsolete import without reading
 * the file.
 */
record SourceStamp(int keyHash, long size, long modifiedNanos, Path path) {
    static SourceStamp of(DataPath.ListedFile file) {
        return new SourceStamp(
                file.key().hashCode(),
                file.size(),
                file.modifiedNanos(),
                file.path().toAbsolutePath());
    }

    /** Throws a {@link RuntimeException} if the text is damaged. */
    static SourceStamp parse(String text) {
        String[] lines = text.split("\n", 4);
        return new SourceStamp(
                Integer.parseInt(lines[0]), Long.parseLong(lines[1]), Long.parseLong(lines[2]), Path.of(lines[3]));
    }

    /**
     * The format is plain lines, so that any build can read it. The path comes last, because it may contain a line
     * break.
     */
    String toText() {
        return keyHash + "\n" + size + "\n" + modifiedNanos + "\n" + path;
    }

    /** Whether the file has been deleted, replaced or made unreadable. A file that has only grown is not lost. */
    boolean isLost() {
        try {
            DataPath.ListedFile listed =
                    DataPath.ListedFile.of(path, Files.readAttributes(path, BasicFileAttributes.class));
            listed.requireReadable();
            SourceStamp now = of(listed);
            return now.size > size ? now.keyHash != keyHash : now.size < size || now.modifiedNanos != modifiedNanos;
        } catch (IOException gone) {
            return true;
        }
    }
}
