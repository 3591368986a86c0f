package io.hdmcp.server.tools;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.model.error.ErrorCode;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.request.Requests;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.server.explore.ChartAppPage;
import io.hdmcp.server.mcp.ClientExtensions;
import io.hdmcp.server.mcp.ResourceProvider;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The MCP resources: the SQL guide, the current schema of each dataset, and the chart's HTML page. The chart's page can
 * be read but is not listed.
 */
final class GuideAndSchemaResources implements ResourceProvider {
    private static final Entry SQL_GUIDE = new Entry(
            "hd://guide/sql",
            "SQL guide",
            "How to write SQL here: types, addresses, times, long windows and recipes.",
            "text/markdown");
    private static final Entry SCHEMAS = new Entry(
            "hd://schema/{proxy_name}/{dataset}",
            "Dataset schema",
            "A dataset's columns, their types and meanings, and its time range.",
            "application/json");
    private static final Pattern SCHEMA_URI = Pattern.compile("hd://schema/([\\w.-]+)/((?:[^/%]++|%\\p{XDigit}{2})++)");

    private final CoordinatorClient coordinator;
    private final String sqlGuide;

    /** Blocks while it reads the SQL guide from the jar. */
    GuideAndSchemaResources(CoordinatorClient coordinator) {
        this.coordinator = coordinator;
        try (InputStream guide = requireNonNull(GuideAndSchemaResources.class.getResourceAsStream("sql.md"))) {
            this.sqlGuide = new String(guide.readAllBytes(), UTF_8);
        } catch (IOException damagedJar) {
            throw new UncheckedIOException(damagedJar);
        }
    }

    @Override
    public Future<List<Entry>> list(Caller caller, Cancellation cancellation) {
        return coordinator
                .describe(new Requests.Describe(caller, null, null), cancellation)
                .map(catalog -> {
                    List<Entry> entries = new ArrayList<>(List.of(SQL_GUIDE));
                    for (JsonNode connector : catalog.path("proxies")) {
                        for (JsonNode dataset : connector.path("datasets")) {
                            entries.add(schemaEntry(
                                    connector.path("name").asText(),
                                    dataset.path("name").asText()));
                        }
                    }
                    return entries;
                });
    }

    private static Entry schemaEntry(String connector, String dataset) {
        return new Entry(
                "hd://schema/" + connector + "/"
                        + URLEncoder.encode(dataset, UTF_8).replace("+", "%20"),
                "Schema of " + dataset + " on " + connector,
                SCHEMAS.description(),
                SCHEMAS.mimeType());
    }

    @Override
    public List<Entry> templates() {
        return List.of(SCHEMAS);
    }

    @Override
    public Future<Optional<Content>> read(String uri, Caller caller, Cancellation cancellation) {
        if (uri.equals(ChartHdQuery.VIEW_URI)) {
            return Vertx.currentContext()
                    .executeBlocking(ChartAppPage::html, false)
                    .map(html -> Optional.of(new Content(ClientExtensions.APP_MIME_TYPE, html)));
        }
        Matcher schema = SCHEMA_URI.matcher(uri);
        if (!schema.matches()) {
            return Future.succeededFuture(Optional.of(new Content(SQL_GUIDE.mimeType(), sqlGuide))
                    .filter(guide -> uri.equals(SQL_GUIDE.uri())));
        }
        String dataset = URLDecoder.decode(schema.group(2).replace("+", "%2B"), UTF_8);
        return coordinator
                .describe(new Requests.Describe(caller, schema.group(1), dataset), cancellation)
                .compose(
                        catalog -> Future.succeededFuture(Optional.of(schemaIn(catalog.at("/proxies/0")))),
                        cause -> cause instanceof Failure failure && failure.code() == INVALID_ARGUMENT
                                ? Future.succeededFuture(Optional.empty())
                                : Future.failedFuture(cause));
    }

    private static Content schemaIn(JsonNode connector) {
        if (connector.has("error")) {
            String[] error = connector.get("error").asText().split(": ", 2);
            throw new Failure(ErrorCode.valueOf(error[0]), error[1]);
        }
        return new Content(
                SCHEMAS.mimeType(),
                connector
                        .at(connector.path("datasets").isEmpty() ? "/views/0" : "/datasets/0")
                        .toString());
    }
}
