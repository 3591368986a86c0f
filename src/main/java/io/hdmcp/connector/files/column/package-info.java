/**
 * Works out the types of a file's columns, and parses their values. A {@link io.hdmcp.connector.files.column.ColumnParser}
 * reads one column of a batch of rows and gives its {@link io.hdmcp.connector.files.column.ColumnProfile}.
 * {@link io.hdmcp.connector.files.column.TypeInference} adds the profiles up, and decides the dataset's types.
 *
 * <p>A stray is a value that does not fit its column's type, such as "unknown" among addresses.
 */
package io.hdmcp.connector.files.column;
