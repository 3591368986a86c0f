package io.hdmcp.runtime;

/**
 * The tenant that a job belongs to, and the job's weight in fair scheduling.
 *
 * @param tenant identifies the user, key or anonymous session that competes with others for resources
 * @param weight the relative share of running time, 1 or more
 */
public record TenantShare(String tenant, int weight) {}
