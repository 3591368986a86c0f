package io.hdmcp.sql;

import io.hdmcp.model.TimeWindow;
import java.io.Serializable;

/**
 * What a statement's functions read besides the records.
 *
 * @param now in Unix seconds
 */
public record StatementContext(long now, TimeWindow window, Definitions definitions) implements Serializable {}
