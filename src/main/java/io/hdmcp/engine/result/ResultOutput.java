package io.hdmcp.engine.result;

import java.io.Serializable;

/**
 * Where a result's rows go: the engine either sends the rows within {@link RowLimits}, or writes every row to an
 * {@link ExportFile}.
 */
public sealed interface ResultOutput extends Serializable permits RowLimits, ExportFile {}
