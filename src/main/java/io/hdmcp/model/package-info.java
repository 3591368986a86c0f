/**
 * The values that the other packages exchange: datasets, fields, time windows and chunks of records. Start at
 * {@link io.hdmcp.model.Dataset}. {@code address} holds IP addresses and prefixes, {@code filter} holds conditions on
 * records, and {@code error} holds the errors that users see. Nothing here starts a thread or does I/O, so any thread
 * may use it.
 */
package io.hdmcp.model;
