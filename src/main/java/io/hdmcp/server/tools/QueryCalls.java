package io.hdmcp.server.tools;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static io.hdmcp.model.error.ErrorCode.TIMEOUT;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.MovedToBackground;
import io.hdmcp.query.export.Export;
import io.hdmcp.query.fetch.FullScanConsentRequired;
import io.hdmcp.query.history.QueryState;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.request.QueryProgress;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.Task;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The code shared by the tools that run SQL. It reports progress, asks for consent to a full scan, turns a slow call
 * into a task, and adds the link to Data Explore.
 */
record QueryCalls(CoordinatorClient coordinator, ExploreLinks links) {
    private static final String TIMEOUT_ADVICE =
            " Call submit_hd_query with the same SQL and window, which allows 15 minutes.";
    private static final String EXPORT_TIMEOUT_ADVICE =
            " If fetching is slow, fetch with submit_hd_query and export from its fetch_id. If evaluating is slow, export the window in parts, or export from Data Explore, which allows 15 minutes.";

    static Optional<String> fetchIdIn(JsonNode arguments) {
        return Optional.ofNullable(arguments.path("fetch_id").textValue());
    }

    /** Returns a request that makes a new fetch and runs the caller's own SQL over it. */
    static Requests.Execute fetch(Tool.Call call, Arguments arguments, RowSink rows) {
        return Requests.Execute.from(
                call.caller(),
                arguments.text("proxy_name"),
                CallerSql.from(arguments),
                arguments,
                FullScanPrompt.consentIn(call),
                rows);
    }

    /** Returns a follow-up request if the arguments have a fetch_id, and otherwise a request for a new fetch. */
    static Requests.Query fetchOrFollowUp(Tool.Call call, Arguments arguments, RowSink rows) {
        String fetchId = arguments.text("fetch_id");
        if (fetchId == null) {
            return fetch(call, arguments, rows);
        }
        if (Stream.of("last_seconds", "start_time", "end_time", "window_by")
                .anyMatch(name -> arguments.scalar(name) != null)) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "A fetch_id already determines the window. Pass either fetch_id or a window, not both.");
        }
        return new Requests.FollowUp(
                call.caller(), arguments.text("proxy_name"), fetchId, false, CallerSql.from(arguments), rows);
    }

    /** Returns a request whose rendered result includes the explore_url for the caller's SQL. */
    Requests.Render withLink(Requests.Query query, Function<QueryResult, ObjectNode> render) {
        return new Requests.Render(query, result -> links.addForSql(render.apply(result), query, null, result));
    }

    /** Runs the request of a tool that takes either a window or a fetch_id. */
    Future<ObjectNode> runFetchOrFollowUp(Tool.Call call, Supplier<Requests.Render> request) {
        return fetchIdIn(call.arguments()).isPresent()
                ? run(call, request.get())
                : runAsLatestFetch(call, null, request);
    }

    /** Runs the request and records it as the session's latest fetch, even if its arguments are invalid. */
    Future<ObjectNode> runAsLatestFetch(
            Tool.Call call, @Nullable String fixedConnector, Supplier<Requests.Render> request) {
        LatestFetches.Attempt attempt = LatestFetches.of(call.session())
                .begin(
                        fixedConnector != null
                                ? fixedConnector
                                : call.arguments().path("proxy_name").textValue());
        return Future.succeededFuture()
                .compose(begun -> run(call, request.get()))
                .onSuccess(result -> attempt.succeeded(result.path("fetch_id").asText()))
                .onFailure(cause -> attempt.failed());
    }

    Future<ObjectNode> run(Tool.Call call, Requests.ToolQuery request) {
        boolean couldBeSubmitted =
                !call.extensions().hasTasks() && request.query().statement().name() == null;
        String advice = request.query().rows() instanceof Export ? EXPORT_TIMEOUT_ADVICE : TIMEOUT_ADVICE;
        return coordinator
                .render(request, call.extensions().hasTasks(), call.cancellation(), progress -> report(progress, call))
                .recover(cause -> Future.failedFuture(
                        couldBeSubmitted && cause instanceof Failure late && late.code() == TIMEOUT
                                ? new Failure(TIMEOUT, late.getMessage() + advice)
                                : translate(cause)));
    }

    Future<ObjectNode> submit(Tool.Call call, Requests.Render request) {
        return coordinator.submit(request, call.cancellation()).recover(cause -> Future.failedFuture(translate(cause)));
    }

    Future<Optional<Task>> task(String id, Caller caller, boolean cancel) {
        return coordinator
                .state(new Requests.Status(caller, id, Duration.ZERO, cancel))
                .map(state -> state.map(QueryCalls::taskOf));
    }

    private static Task taskOf(QueryState query) {
        return new Task(
                query.queryId(),
                query.startedAt(),
                query.updatedAt(),
                query.progress(),
                query.result(),
                query.failure());
    }

    private static Throwable translate(Throwable cause) {
        if (cause instanceof MovedToBackground moved) {
            return new Task.Started(taskOf(moved.state));
        }
        return cause instanceof FullScanConsentRequired scan ? FullScanPrompt.of(scan) : cause;
    }

    private static void report(QueryProgress progress, Tool.Call call) {
        if (progress.phase() == QueryPhase.FETCHING) {
            call.progress()
                    .report(
                            progress.records(),
                            progress.estimatedRecords(),
                            "Fetched " + progress.records() + " records");
        }
    }
}
