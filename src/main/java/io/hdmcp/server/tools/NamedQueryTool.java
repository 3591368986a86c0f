package io.hdmcp.server.tools;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.config.NamedQuery;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.Json;
import io.hdmcp.model.ParameterType;
import io.hdmcp.model.SqlConstant;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.ListedTool;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tool for one named query. It takes the query's own parameters and the window arguments. */
final class NamedQueryTool implements Tool {
    private final QueryCalls queries;
    private final NamedQuery query;
    private final List<ToolParameter> parameters = new ArrayList<>();

    /** A named query's tool. If {@code connectorName} is not null, the query runs only on that connector. */
    record Listed(@Nullable String connectorName, ListedTool tool) {}

    NamedQueryTool(QueryCalls queries, NamedQuery query) {
        this.queries = queries;
        this.query = query;
        query.parameters().forEach(declared -> parameters.add(parameter(declared)));
        if (query.readsFlows()) {
            parameters.add(ToolParameter.text("dataset", "A dataset of flows."));
        }
        // Every named query repeats these arguments, so their descriptions would make tools/list too large.
        ExecuteHdQuery.PARAMETERS.stream()
                .filter(common -> !common.equals(ToolParameter.SQL_QUERY)
                        && !(common.equals(ToolParameter.PROXY_NAME) && query.connectorName() != null))
                .filter(common -> !hasOwn(common.name()))
                .map(ToolParameter::bare)
                .forEach(parameters::add);
    }

    private boolean hasOwn(String parameter) {
        return query.parameters().stream().anyMatch(declared -> declared.name().equals(parameter));
    }

    static List<Listed> listed(QueryCalls queries, List<NamedQuery> named) {
        return named.stream()
                .map(query -> new Listed(query.connectorName(), ListedTool.of(new NamedQueryTool(queries, query))))
                .toList();
    }

    private static ToolParameter parameter(NamedQuery.Parameter declared) {
        boolean numeric = declared.type() == ParameterType.NUMBER || declared.type() == ParameterType.INTEGER;
        String description = declared.description() + " It is " + declared.type().expected
                + (declared.defaultValue() == null ? "." : "; " + declared.defaultValue() + " by default.");
        return new ToolParameter(
                declared.name(),
                Json.object()
                        .put("type", numeric ? declared.type().label() : "string")
                        .put("description", description.strip()),
                declared.isRequired());
    }

    @Override
    public Definition definition() {
        return new Definition(
                query.name(),
                null,
                query.description() + " Give last_seconds or start_time.",
                // query_qos is accepted but not listed, because few calls need it.
                ToolParameter.inputSchema(ToolParameter.except(parameters, "query_qos")));
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        return queries.runAsLatestFetch(call, query.connectorName(), () -> {
            Arguments arguments = read(call.arguments());
            RowBudget budget = new RowBudget(arguments);
            Requests.Execute request = request(call.caller(), arguments, FullScanPrompt.consentIn(call), budget);
            ObjectNode values = ownValues(arguments);
            return new Requests.Render(
                    request,
                    result -> queries.links()
                            .addForNamedQuery(budget.render(result), call.caller(), query.name(), values, result));
        });
    }

    Arguments read(JsonNode arguments) {
        return ToolParameter.read(parameters, arguments);
    }

    Requests.Execute request(Caller caller, Arguments arguments, Requests.FullScanConsent consent, RowSink rows) {
        return Requests.Execute.from(
                caller,
                query.connectorName() != null ? query.connectorName() : arguments.text("proxy_name"),
                statement(arguments),
                window(arguments),
                consent,
                rows);
    }

    /** Returns the arguments to put in the Data Explore link, which carries the connector and the window separately. */
    private ObjectNode ownValues(Arguments arguments) {
        ObjectNode values = Json.object();
        Stream.concat(query.parameters().stream().map(NamedQuery.Parameter::name), Stream.of("dataset", "window_by"))
                .filter(name -> arguments.scalar(name) != null)
                .forEach(name -> values.put(name, arguments.scalar(name)));
        return values;
    }

    private CallerSql statement(Arguments arguments) {
        Map<String, SqlConstant> values = new LinkedHashMap<>();
        query.parameters().forEach(declared -> values.put(declared.name(), arguments.constant(declared)));
        return new CallerSql(
                query.sql(),
                query.name(),
                values,
                query.readsFlows() ? requireNonNullElse(arguments.text("dataset"), "") : null);
    }

    /**
     * Returns the arguments with window_by filled in. If the query declares its own parameter named window_by, that
     * parameter's value does not affect the window.
     */
    private Arguments window(Arguments arguments) {
        String given = hasOwn("window_by") ? null : arguments.text("window_by");
        return arguments.with("window_by", requireNonNullElse(given, query.includesActive() ? "active" : "start"));
    }
}
