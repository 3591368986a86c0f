package io.hdmcp.engine.result;

import java.io.Serializable;

/** Consecutive rows of a result. {@code json} holds each as a JSON array, with commas between them. */
@SuppressWarnings("ArrayRecordComponent") // Batches are never compared.
public record RowBatch(byte[] json, int rows) implements Serializable {}
