package io.hdmcp.connector.clickhouse;

import static io.hdmcp.model.error.ErrorCode.INCOMPLETE;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.model.error.ErrorCode.TIMEOUT;
import static io.hdmcp.model.error.ErrorCode.UPSTREAM;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.connector.DoctorCheck;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.connector.RecordSink;
import io.hdmcp.connector.http.ConnectorHttpClient;
import io.hdmcp.connector.http.Credentials;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A client of ClickHouse's HTTP interface, for one {@code FetchContext}. Each statement is tagged with its query id and
 * caller, and is killed on the server if hd-mcp abandons it.
 */
final class ClickHouseClient {

    private static final Logger LOG = LoggerFactory.getLogger(ClickHouseClient.class);
    private static final Duration KILL_TIMEOUT = Duration.ofSeconds(10);
    private static final AtomicLong STATEMENT_COUNTER = new AtomicLong();

    final FetchContext context;
    private final Vertx vertx;
    private final ConnectorHttpClient http;
    private final Map<String, String> parameters;
    private final Map<String, String> settings;

    ClickHouseClient(
            Vertx vertx,
            ConnectorHttpClient http,
            FetchContext context,
            Map<String, String> parameters,
            Map<String, String> settings) {
        this.settings = settings;
        this.vertx = vertx;
        this.http = http;
        this.context = context;
        this.parameters = parameters;
    }

    ClickHouseClient withSettings(Map<String, String> more) {
        Map<String, String> all = new LinkedHashMap<>(settings);
        all.putAll(more);
        return new ClickHouseClient(vertx, http, context, parameters, all);
    }

    /**
     * Returns the SETTINGS clause. Each setting is sent both here and in the URL, because only a URL parameter affects
     * the result's format, and only this clause overrides a shard's profile.
     */
    private String settingsClause() {
        String assignments = settings.entrySet().stream()
                .filter(setting -> !setting.getKey().equals("readonly"))
                .map(setting -> setting.getKey() + " = "
                        + (setting.getValue().matches("\\d+")
                                ? setting.getValue()
                                : SqlQuoting.literal(setting.getValue())))
                .collect(joining(", "));
        return assignments.isEmpty() ? "" : " SETTINGS " + assignments;
    }

    String name() {
        return http.name();
    }

    /** Runs a query, and returns each row as a JSON array. {@code what} names the result in reports of waits. */
    Future<JsonNode> queryRows(String sql, String what) {
        Runnable endWait = context.observer().beginWait(name() + " answering for " + what);
        return run(
                        sql + settingsClause() + " FORMAT JSONCompact",
                        (response, credentials) -> http.readBoundedBody(response)
                                .compose(body -> vertx.executeBlocking(() -> rowsIn(body, credentials), false)))
                .andThen(ended -> endWait.run());
    }

    private JsonNode rowsIn(Buffer body, Credentials credentials) {
        try {
            JsonNode reply = Json.parse(body.getBytes());
            if (reply.path("data").isArray() && !reply.has("exception")) {
                return reply.get("data");
            }
        } catch (IOException cutShort) {
            // The reply is incomplete. The code below reports the server's error, if the reply contains one.
        }
        throw ServerError.Report.lastIn(body.toString(UTF_8), credentials)
                .<Failure>map(report -> ServerError.of(name() + " failed: ", report))
                .orElseGet(() -> http.protocolViolation("a reply that is not in ClickHouse's format"));
    }

    /** Streams a query's rows to the sink, and returns the number of table rows received, directly or in groups. */
    Future<Long> download(String sql, ResultLayout layout, RecordSink sink, LongConsumer progress) {
        Runnable endWait = context.observer().beginWait(name() + " finding the first rows");
        return run(sql + settingsClause() + " FORMAT Native", (response, credentials) -> {
                    endWait.run();
                    if (!response.headers().contains(HttpHeaders.TRANSFER_ENCODING)
                            && !response.headers().contains(HttpHeaders.CONTENT_LENGTH)) {
                        throw http.protocolViolation(
                                "a reply with neither Content-Length nor Transfer-Encoding, so truncation could not be detected. Any HTTP proxy in between must use HTTP/1.1");
                    }
                    RowDownload download = new RowDownload(vertx, response, layout, sink, progress);
                    return download.run()
                            .recover(cause -> Future.failedFuture(
                                    cause instanceof Failure || cause instanceof Error
                                            ? Failure.from(cause, context.queryId())
                                            : cutShort(cause, download.recentText(), credentials)));
                })
                .andThen(ended -> endWait.run());
    }

    private Failure cutShort(Throwable cause, String endOfReply, Credentials credentials) {
        String opening = name() + " stopped before it had sent every row, so the fetch was dropped: ";
        return ServerError.Report.lastIn(endOfReply, credentials)
                .<Failure>map(report -> ServerError.afterSomeRows(opening, report))
                .orElseGet(() -> new Failure(
                        INCOMPLETE, opening + Failure.quote(String.valueOf(cause.getMessage())) + ". Try again."));
    }

    /** Checks, for the doctor, that hd-mcp's ClickHouse user may kill its own statements. */
    Future<DoctorCheck> checkKill() {
        return run(killSql(context.queryId()) + " TEST", (response, credentials) -> http.readBoundedBody(response))
                .map(DoctorCheck.ok("cancel", "hd-mcp's ClickHouse user may kill its own statements."))
                .otherwise(cause -> DoctorCheck.warn(
                        "cancel",
                        "hd-mcp's ClickHouse user cannot kill a statement, so a cancelled query may keep running in ClickHouse. Grant the user SELECT on system.processes. "
                                + (cause instanceof ServerError error
                                        ? error.description
                                        : Failure.from(cause).getMessage())));
    }

    private static String killSql(String id) {
        return "KILL QUERY WHERE query_id = " + SqlQuoting.literal(id);
    }

    private <T> Future<T> run(String sql, BiFunction<HttpClientResponse, Credentials, Future<T>> read) {
        String id = context.queryId() + ":" + STATEMENT_COUNTER.incrementAndGet();
        Buffer statement = Buffer.buffer(SqlQuoting.comment(context.caller().identityJson()) + " " + sql);
        return http.request(
                        context,
                        HttpMethod.POST,
                        path(Map.of("query_id", id)),
                        (request, credentials) -> request.send(statement)
                                .compose(response -> response.statusCode() == 200
                                        ? Future.succeededFuture()
                                                .compose(begun -> read.apply(response, credentials))
                                                .onFailure(cause -> request.reset())
                                        : http.readBoundedBody(response)
                                                .compose(body -> Future.<T>failedFuture(
                                                        errorResponse(response, body, credentials))))
                                .onFailure(cause -> {
                                    if (!(cause instanceof ServerError)) {
                                        kill(id);
                                    }
                                }))
                .recover(cause -> Future.failedFuture(http.unreachable(cause)));
    }

    private String path(Map<String, String> own) {
        return Stream.of(parameters, settings, own)
                .flatMap(some -> some.entrySet().stream())
                .map(parameter -> parameter.getKey() + "=" + ConnectorHttpClient.encode(parameter.getValue()))
                .collect(joining("&", "/?", ""));
    }

    /** Sends KILL QUERY, because ClickHouse notices a closed connection only while a statement is writing rows. */
    private void kill(String id) {
        Cancellation killCancellation = new Cancellation();
        long timer = vertx.setTimer(
                KILL_TIMEOUT.toMillis(),
                over -> killCancellation.cancel(new Failure(TIMEOUT, "ClickHouse did not answer KILL QUERY.")));
        http.request(
                        context.withTimeout(Duration.ZERO, killCancellation),
                        HttpMethod.POST,
                        "/",
                        (request, credentials) -> request.send(killSql(id) + " ASYNC")
                                .compose(response ->
                                        http.readBoundedBody(response).map(response.statusCode())))
                .andThen(ended -> vertx.cancelTimer(timer))
                .onSuccess(status -> {
                    if (status != 200) {
                        LOG.atWarn()
                                .addKeyValue("query_id", context.queryId())
                                .log(
                                        "{} answered {} to KILL QUERY. Grant its user SELECT on system.processes.",
                                        name(),
                                        status);
                    }
                });
    }

    private Failure errorResponse(HttpClientResponse response, Buffer body, Credentials credentials) {
        String opening = name() + " answered " + response.statusCode() + " ";
        Optional<ServerError.Report> report = ServerError.Report.lastIn(body.toString(UTF_8), credentials);
        if (report.isPresent()) {
            return ServerError.of(opening, report.get());
        }
        // The reply may come from a gateway, and the statement may still be running, so this is not a ServerError.
        String description = opening + Failure.quote(response.statusMessage()) + ". ";
        return response.statusCode() == 401 || response.statusCode() == 403
                ? new Failure(REFUSED, description + ServerError.ACCESS_ADVICE)
                : new Failure(UPSTREAM, description + ServerError.RETRY_ADVICE);
    }
}
