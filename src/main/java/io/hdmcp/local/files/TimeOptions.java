package io.hdmcp.local.files;

import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * What the user says about the times in their files.
 *
 * @param column the time column, where it cannot be told
 * @param zone for times written without one
 */
public record TimeOptions(@Nullable String column, ZoneId zone) {}
