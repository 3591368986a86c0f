/**
 * Imports users' files into segments, follows them as they change, and serves them as a connector.
 * {@link io.hdmcp.connector.files.FileDatasets} is the entry point. Each dataset has a
 * {@link io.hdmcp.connector.files.FileFollower} with a thread of its own, which cuts the files into chunks of records
 * and hands them to a shared pool of import threads. {@link io.hdmcp.connector.files.FilesConnector} reads the
 * followers' snapshots on the coordinator's event loop.
 *
 * <p>{@code format} parses the general syntaxes, {@code known} describes particular products' logs, and {@code column}
 * works out the types of the values.
 */
package io.hdmcp.connector.files;
