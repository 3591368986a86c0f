package io.hdmcp.runtime;

/**
 * Whose work a job is, and how much it counts.
 *
 * @param tenant equal for the jobs of one competitor
 * @param weight 1 or more
 */
public record TenantShare(String tenant, int weight) {}
