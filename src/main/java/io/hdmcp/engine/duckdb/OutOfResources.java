package io.hdmcp.engine.duckdb;

import io.hdmcp.model.error.ErrorCode;
import io.hdmcp.model.error.Failure;

/** A statement ran out of memory or disk. Other statements may have held it, so the statement need not be at fault. */
public final class OutOfResources extends Failure {
    OutOfResources(ErrorCode code, String message) {
        super(code, message);
    }
}
