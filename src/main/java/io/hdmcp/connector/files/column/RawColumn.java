package io.hdmcp.connector.files.column;

import java.util.BitSet;

/**
 * One column of a batch of rows, before its type is decided.
 *
 * @param isList whether the file declares the column as a list, even if no row holds one
 * @param values the values as text, or as 64-bit numbers if a binary file stores them that way
 */
public record RawColumn(String name, DeclaredType declared, boolean isList, Values values) {
    public sealed interface Values permits TextColumn, TypedColumn {}

    public TextColumn texts() {
        return values instanceof TypedColumn typed ? typed.format() : (TextColumn) values;
    }

    public RawColumn declaredAs(DeclaredType other) {
        return new RawColumn(name, other, isList, values);
    }

    /** Returns this column declared as a time, so that any value that is not a time is a stray. */
    public RawColumn asTime() {
        return declared.isTime() && !isList && !(values instanceof TextColumn texts && !texts.lists.isEmpty())
                ? this
                : asText().declaredAs(DeclaredType.TIME);
    }

    /** Returns this column declared as text. A list becomes its JSON text. */
    public RawColumn asText() {
        TextColumn texts = texts();
        return new RawColumn(
                name, DeclaredType.TEXT, false, new TextColumn(texts.bytes, texts.starts, texts.ends, new BitSet()));
    }

    int valueCount() {
        return values instanceof TypedColumn typed ? typed.presentCount() : texts().rowsWithValues().length;
    }
}
