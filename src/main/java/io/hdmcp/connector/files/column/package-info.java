/**
 * Infers the types of a file's columns, and parses their values. A {@link io.hdmcp.connector.files.column.ColumnParser}
 * reads one column of a batch of rows and returns its {@link io.hdmcp.connector.files.column.ColumnProfile}.
 * {@link io.hdmcp.connector.files.column.TypeInference} merges the profiles, and decides the dataset's types.
 *
 * <p>A <em>stray</em> is a value that does not fit its column's type, such as "unknown" among addresses. A
 * <em>family</em> is a group of related types, such as all the numeric types. A <em>folded</em> name is a column name
 * in lower case.
 */
package io.hdmcp.connector.files.column;
