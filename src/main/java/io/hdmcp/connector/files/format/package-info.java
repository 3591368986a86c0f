/**
 * The general syntaxes of files: delimited text, JSON, key=value lines, address lists and Parquet. A
 * {@link io.hdmcp.connector.files.format.TextFormat} decides which lines are records, and its parser puts their values
 * in a {@link io.hdmcp.connector.files.format.RecordBuffer}. A {@link io.hdmcp.connector.files.format.Converter}
 * extracts the records of a file that is not made of lines. Nothing in this package depends on a particular product's
 * columns.
 */
package io.hdmcp.connector.files.format;
