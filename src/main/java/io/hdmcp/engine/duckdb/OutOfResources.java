package io.hdmcp.engine.duckdb;

import io.hdmcp.model.error.ErrorCode;
import io.hdmcp.model.error.Failure;

/** A statement ran out of memory or disk. The statement may not be at fault, because others share those resources. */
public final class OutOfResources extends Failure {
    OutOfResources(ErrorCode code, String message) {
        super(code, message);
    }
}
