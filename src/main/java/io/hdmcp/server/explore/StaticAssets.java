package io.hdmcp.server.explore;

import static java.util.Objects.requireNonNull;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Serves Data Explore's files and JavaScript libraries from the jar. */
final class StaticAssets {
    private static final String LIT = "/META-INF/resources/_static/lit-html/3.3.3/";
    private static final String ACE = "/META-INF/resources/webjars/ace/1.23.4/";
    /** The resource for each library path. The pom keeps only these files of each library in the jar. */
    private static final Map<String, String> LIBRARIES = Map.of(
            "/lib/lit-html.js", LIT + "lit-html.js",
            "/lib/directive.js", LIT + "directive.js",
            "/lib/directive-helpers.js", LIT + "directive-helpers.js",
            "/lib/directives/live.js", LIT + "directives/live.js",
            "/lib/echarts.js", "/META-INF/resources/_static/echarts/6.0.0/dist/echarts.esm.min.js",
            "/lib/ace.js", ACE + "src-min-noconflict/ace.js",
            "/lib/ace-sql.js", ACE + "src-min-noconflict/mode-sql.js",
            "/lib/ace-completion.js", ACE + "src-min-noconflict/ext-language_tools.js",
            "/lib/ace.css", ACE + "css/ace.css");

    private static final Map<String, String> CONTENT_TYPES =
            Map.of("html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");
    private static final Pattern PAGE_FILE = Pattern.compile("(/views)?/[a-z-]+\\.(html|js|css|svg)");

    /** The cache holds only files that exist, so requests for other paths cannot make it grow. */
    private final Map<String, Asset> loaded = new ConcurrentHashMap<>();

    private record Asset(Buffer content, String etag) {}

    void serve(RoutingContext context) {
        String path = context.normalizedPath().equals("/") ? "/index.html" : context.normalizedPath();
        String resource = PAGE_FILE.matcher(path).matches() ? "page" + path : LIBRARIES.get(path);
        if (resource == null) {
            context.next();
            return;
        }
        context.vertx()
                .executeBlocking(() -> Optional.ofNullable(loaded.computeIfAbsent(resource, StaticAssets::read)), false)
                .onFailure(context::fail)
                .onSuccess(found -> found.ifPresentOrElse(asset -> send(context, path, asset), context::next));
    }

    /** Returns the text of one of the page's files or libraries, given its path from the page's folder. Blocks. */
    static String text(String path) {
        return requireNonNull(read(LIBRARIES.getOrDefault(path, "page" + path)), path)
                .content()
                .toString();
    }

    private static void send(RoutingContext context, String path, Asset asset) {
        HttpServerResponse response = context.response()
                .putHeader(HttpHeaders.ETAG, asset.etag())
                .putHeader(HttpHeaders.CACHE_CONTROL, "private, no-cache");
        if (asset.etag().equals(context.request().getHeader(HttpHeaders.IF_NONE_MATCH))) {
            response.setStatusCode(304).end();
        } else {
            response.putHeader(
                            HttpHeaders.CONTENT_TYPE,
                            CONTENT_TYPES.get(path.substring(path.lastIndexOf('.') + 1)) + "; charset=utf-8")
                    .end(asset.content());
        }
    }

    private static @Nullable Asset read(String resource) {
        try (InputStream in = StaticAssets.class.getResourceAsStream(resource)) {
            if (in == null) {
                return null;
            }
            byte[] bytes = in.readAllBytes();
            return new Asset(
                    Buffer.buffer(bytes), '"' + UUID.nameUUIDFromBytes(bytes).toString() + '"');
        } catch (IOException damagedJar) {
            throw new UncheckedIOException(damagedJar);
        }
    }
}
