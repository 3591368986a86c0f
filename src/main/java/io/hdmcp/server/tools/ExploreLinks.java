package io.hdmcp.server.tools;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.model.Json;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.request.Requests;
import java.net.URI;
import java.net.URLEncoder;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Builds the {@code explore_url} of a result. The link holds the whole query and no id, so it never expires, works with
 * any process, and grants no access. Links are short and readable because a model has to copy them. This class is
 * thread-safe.
 */
public final class ExploreLinks {
    /** A longer link is omitted, because it would use too much of a model's context. */
    private static final int MAX_CHARACTERS = 4000;

    private static final Pattern HOST = Pattern.compile("(?<=://)(\\[[^]]*]|[^:/]+)");

    private final @Nullable URI configuredUrl;
    private volatile @Nullable URI servedUrl;
    private volatile boolean isWildcardBind;

    /** If {@code configuredUrl} is null, results have no link until {@link #setServedUrl} is called. */
    public ExploreLinks(@Nullable URI configuredUrl) {
        this.configuredUrl = configuredUrl;
    }

    /**
     * Sets the URL at which this process serves Data Explore. If {@code isWildcardBind} is true, each link uses the
     * host name by which the caller reached the MCP endpoint.
     */
    public void setServedUrl(URI url, boolean isWildcardBind) {
        this.isWildcardBind = isWildcardBind;
        this.servedUrl = url;
    }

    @Nullable
    String pageUrlFor(Caller caller) {
        URI served = servedUrl;
        if (configuredUrl != null || served == null) {
            return Objects.toString(configuredUrl, null);
        }
        Matcher host = HOST.matcher(requireNonNullElse(caller.endpointUrl(), ""));
        return isWildcardBind && host.find()
                ? served.getScheme() + "://" + host.group() + ":" + served.getPort()
                : served.toString();
    }

    /** Adds the link for a SQL query. {@code view} names a Data Explore view, or is null for the default view. */
    ObjectNode addForSql(ObjectNode rendered, Requests.Query query, @Nullable String view, QueryResult result) {
        return add(
                rendered,
                query.caller(),
                result,
                () -> "q=" + encode(query.statement().sql()) + (view == null ? "" : "&view=" + view),
                "");
    }

    /** Adds the link for a named query. Data Explore requires a start time for one, so a full scan starts at 0. */
    ObjectNode addForNamedQuery(
            ObjectNode rendered, Caller caller, String name, ObjectNode values, QueryResult result) {
        return add(
                rendered,
                caller,
                result,
                () -> "named="
                        + encode(Json.object()
                                .put("name", name)
                                .set("values", values)
                                .toString()),
                "0");
    }

    /**
     * URL-encodes text. Commas are kept, to shorten the link. Asterisks are encoded, because Markdown would read them
     * as emphasis.
     */
    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("%2C", ",").replace("*", "%2A");
    }

    /** Adds the link. The window comes last and ends in a keyword, so that Data Explore can detect a truncated link. */
    private ObjectNode add(
            ObjectNode rendered, Caller caller, QueryResult result, Supplier<String> question, String fullScanStart) {
        String page = pageUrlFor(caller);
        // SQL that uses now() would give a different answer when the link is opened.
        if (page == null || result.usesCurrentTime()) {
            return rendered;
        }
        TimeWindow window = result.window();
        String link = page + (page.endsWith("/") || page.contains("?") ? "#" : "/#") + question.get() + "&in="
                + String.join(
                        ",",
                        result.connectorName(),
                        Objects.toString(window.start(), fullScanStart),
                        String.valueOf(window.end()),
                        window.includesActive() ? "active" : "start");
        return link.length() > MAX_CHARACTERS ? rendered : rendered.put("explore_url", link);
    }
}
