package io.hdmcp.model;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A value on its way into a statement.
 *
 * @param text null for NULL
 * @param cast the SQL type that the text is cast to; null for a bare literal, which takes its meaning from what it meets
 */
public record SqlConstant(@Nullable String text, @Nullable String cast) implements Serializable {
    public static final SqlConstant NULL = new SqlConstant(null, null);
}
