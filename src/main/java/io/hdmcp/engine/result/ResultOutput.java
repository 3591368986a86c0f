package io.hdmcp.engine.result;

import java.io.Serializable;

/** What the engine does with a result's rows: it sends those within {@link RowLimits}, or writes all to an {@link ExportFile}. */
public sealed interface ResultOutput extends Serializable permits RowLimits, ExportFile {}
