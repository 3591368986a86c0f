package io.hdmcp.model;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A constant to be substituted into a statement.
 *
 * @param text the value as text, or null for SQL NULL
 * @param cast the SQL type that the text is cast to, or null for a bare literal, whose type depends on its context
 */
public record SqlConstant(@Nullable String text, @Nullable String cast) implements Serializable {
    public static final SqlConstant NULL = new SqlConstant(null, null);
}
