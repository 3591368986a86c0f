package io.hdmcp.connector.files.column;

import java.util.BitSet;

/**
 * One column of a batch of rows, as its file has it.
 *
 * @param isList whether the file declares it as a list, even where no row has one
 * @param values texts, or else what a binary file has as numbers
 */
public record RawColumn(String name, DeclaredType declared, boolean isList, Values values) {
    public sealed interface Values permits TextColumn, TypedColumn {}

    public TextColumn texts() {
        return values instanceof TypedColumn typed ? typed.format() : (TextColumn) values;
    }

    public RawColumn declaredAs(DeclaredType other) {
        return new RawColumn(name, other, isList, values);
    }

    /** It must hold times, however they are written. */
    public RawColumn asTime() {
        return declared.isTime() && !isList && !(values instanceof TextColumn texts && !texts.lists.isEmpty())
                ? this
                : asText().declaredAs(DeclaredType.TIME);
    }

    /** A list stays as its JSON. */
    public RawColumn asText() {
        TextColumn texts = texts();
        return new RawColumn(
                name, DeclaredType.TEXT, false, new TextColumn(texts.bytes, texts.starts, texts.ends, new BitSet()));
    }

    int valueCount() {
        return values instanceof TypedColumn typed ? typed.presentCount() : texts().rowsWithValues().length;
    }
}
