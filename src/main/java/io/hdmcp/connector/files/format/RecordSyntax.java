package io.hdmcp.connector.files.format;

/** The syntax of one record, such as a CSV row or a JSON object. */
public interface RecordSyntax {
    /** Parses the record in a range of {@code bytes} into the buffer's columns, or throws {@link BadRecord}. */
    interface Parser {
        void parse(byte[] bytes, int from, int to);
    }

    /** Returns the syntax's name in a dataset's description, worded to follow "read as", such as "JSON lines". */
    String name();

    /**
     * Returns a parser that fills {@code out}, and is used by one thread. The parser is passed the buffer's own array,
     * so it can store a value as a range of that array.
     */
    Parser newParser(RecordBuffer out);

    /** Whether the value "-" means NULL, as it does in most logs. */
    default boolean isDashNull() {
        return true;
    }

    /**
     * Returns whether the syntax marks the end of a record, so that a record that parses cannot be a partly written
     * one.
     */
    default boolean isSelfDelimiting() {
        return false;
    }
}
