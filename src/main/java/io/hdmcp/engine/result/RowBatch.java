package io.hdmcp.engine.result;

import java.io.Serializable;

/** Consecutive rows of a result. {@code json} holds each row as a JSON array, with commas between the rows. */
@SuppressWarnings("ArrayRecordComponent") // Batches are never compared.
public record RowBatch(byte[] json, int rows) implements Serializable {}
