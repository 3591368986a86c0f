package io.hdmcp.local.files;

import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * What the user says about the times in their files.
 *
 * @param column the time column, where it cannot be told, or {@link #NO_COLUMN}
 * @param zone for times written without one
 */
public record TimeOptions(@Nullable String column, ZoneId zone) {
    /** For a list whose dates, such as when an indicator was first seen, are no reason to leave a row out. */
    static final String NO_COLUMN = "none";
}
