/**
 * Imports users' files into segments, follows them as they change, and serves them as a connector.
 * {@link io.hdmcp.connector.files.FileDatasets} is the entry point. Each dataset has a
 * {@link io.hdmcp.connector.files.FileFollower} with a thread of its own, which hands chunks of the files to a shared
 * pool of import threads. {@link io.hdmcp.connector.files.FilesConnector} reads the followers' snapshots on the
 * coordinator's event loop.
 *
 * <p>{@code format} finds the records in a file, and {@code column} works out the types of their values.
 */
package io.hdmcp.connector.files;
