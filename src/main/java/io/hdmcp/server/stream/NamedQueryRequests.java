package io.hdmcp.server.stream;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.query.request.Requests;

/**
 * Turns a named query and the arguments of its tool into a request. Fails if the caller is not offered a query of that
 * name.
 */
@FunctionalInterface
public interface NamedQueryRequests {
    Requests.Execute of(Caller caller, String name, JsonNode arguments, Requests.FullScanConsent consent, RowSink rows);
}
