package io.hdmcp.connector.files.format;

/** How the values of one record are written. */
public interface RecordSyntax {
    /** Puts the values of the record in {@code bytes}, from {@code from} to {@code to}. It throws {@link BadRecord} if it cannot. */
    interface Parser {
        void parse(byte[] bytes, int from, int to);
    }

    /** In words that can follow "read as". */
    String name();

    /** The parser fills {@code out}, whose own bytes it is given. One thread uses it. */
    Parser newParser(RecordBuffer out);

    /** Whether the value "-" means NULL, as it does in most logs. */
    default boolean isDashNull() {
        return true;
    }

    /** Whether a record's syntax shows where it ends, so that one that parses cannot be the start of a longer one. */
    default boolean marksItsEnd() {
        return false;
    }
}
