/**
 * What is known about particular products' logs. Each has one {@link io.hdmcp.connector.files.known.KnownFormat}, which
 * says how to recognise it, which column is its time, and what its columns hold.
 * {@link io.hdmcp.connector.files.known.Formats} lists them all, and chooses how a file is read.
 */
package io.hdmcp.connector.files.known;
