package io.hdmcp.sql;

import io.hdmcp.model.TimeWindow;
import java.io.Serializable;

/**
 * The inputs of a statement's functions other than the records.
 *
 * @param now the current time, in Unix seconds
 */
public record StatementContext(long now, TimeWindow window, Definitions definitions) implements Serializable {}
