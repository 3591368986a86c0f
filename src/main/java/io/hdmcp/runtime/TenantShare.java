package io.hdmcp.runtime;

/**
 * Whose work a job is, and how much it counts.
 *
 * @param tenant equal for the jobs of one competitor
 * @param weight from 1 to {@link #MAX_WEIGHT}
 */
public record TenantShare(String tenant, int weight) {
    public static final int MAX_WEIGHT = 255;
}
