package io.hdmcp.server.tools;

import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static io.hdmcp.model.error.ErrorCode.REFUSED;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.fetch.FullScanConsentRequired;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.request.QueryProgress;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.ElicitationRequired;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What the tools that fetch do alike: report progress, and put a full scan to the person. */
final class FetchToolSupport {
    private static final String FULL_SCAN = "full_scan";
    private static final String PROCEED = "proceed";

    private FetchToolSupport() {}

    /** Fetches and answers. With no {@code fixedConnector}, the arguments name one. */
    static Future<ObjectNode> fetchAndAnswer(
            CoordinatorClient coordinator,
            Tool.Call call,
            List<ToolParameter> parameters,
            @Nullable String fixedConnector,
            Function<Arguments, CallerSql> statement,
            UnaryOperator<Arguments> withDefaults) {
        // Before the arguments are checked: a call that fails on them is still the session's latest.
        LatestFetches.Attempt attempt = LatestFetches.of(call.session())
                .begin(
                        fixedConnector != null
                                ? fixedConnector
                                : call.arguments().path("proxy_name").textValue());
        return Future.succeededFuture()
                .compose(begun -> {
                    Arguments arguments = ToolParameter.read(parameters, call);
                    RowBudget budget = new RowBudget(arguments);
                    String connectorName = fixedConnector != null ? fixedConnector : arguments.text("proxy_name");
                    Requests.Execute request = Requests.Execute.from(
                            call.caller(),
                            connectorName,
                            statement.apply(arguments),
                            withDefaults.apply(arguments),
                            consent(call),
                            budget);
                    return coordinator
                            .execute(request, call.cancellation(), progressListener(call))
                            .onSuccess(attempt::succeeded)
                            .map(budget::render);
                })
                .onFailure(cause -> attempt.failed())
                .recover(FetchToolSupport::toElicitation);
    }

    /** With the caller's own SQL. */
    static Requests.Execute request(Tool.Call call, Arguments arguments, RowSink rows) {
        return Requests.Execute.from(
                call.caller(), arguments.text("proxy_name"), CallerSql.from(arguments), arguments, consent(call), rows);
    }

    private static Requests.FullScanConsent consent(Tool.Call call) {
        ElicitationRequired.Reply reply = call.replies().get(FULL_SCAN);
        if (reply == null) {
            return call.canElicit() ? Requests.FullScanConsent.CAN_ASK : Requests.FullScanConsent.CANNOT_ASK;
        }
        if (reply.action() == ElicitationRequired.Action.CANCEL) {
            throw new Failure(
                    CANCELLED,
                    "The person dismissed the question about the full scan. Pass last_seconds or start_time.");
        }
        if (reply.action() != ElicitationRequired.Action.ACCEPT
                || !reply.content().path(PROCEED).booleanValue()) {
            throw new Failure(
                    REFUSED,
                    "The person did not agree to the full scan (full_scan: ask in proxies.yaml). Pass last_seconds or start_time.");
        }
        return Requests.FullScanConsent.GIVEN;
    }

    static <T> Future<T> toElicitation(Throwable cause) {
        if (!(cause instanceof FullScanConsentRequired scan)) {
            return Future.failedFuture(cause);
        }
        ObjectNode schema = Json.object().put("type", "object");
        schema.putObject("properties").putObject(PROCEED).put("type", "boolean").put("title", "Run the full scan");
        schema.putArray("required").add(PROCEED);
        return Future.failedFuture(new ElicitationRequired(FULL_SCAN, scan.question, schema));
    }

    static Consumer<QueryProgress> progressListener(Tool.Call call) {
        return progress -> {
            if (progress.phase() == QueryPhase.FETCHING) {
                call.progress()
                        .report(
                                progress.records(),
                                progress.estimatedRecords(),
                                "Fetched " + progress.records() + " records");
            }
        };
    }
}
