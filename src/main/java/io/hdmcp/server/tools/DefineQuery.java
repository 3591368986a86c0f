package io.hdmcp.server.tools;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.AccessPolicy;
import io.hdmcp.config.NamedQuery;
import io.hdmcp.config.NamedQueryFile;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlConstant;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.ListedTool;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The {@code define_query} tool, which creates a named query that only the caller can use. No other tool changes
 * lasting state.
 */
final class DefineQuery implements Tool {
    private static final String DESCRIPTION = """
            Save SQL as a tool of its own, for you alone and for 8 hours. Write $name in the SQL for each parameter, outside \
            quotes. The reply has the YAML with which an operator can make it permanent. It runs nothing.""";
    private static final List<ToolParameter> PARAMETER_FIELDS = List.of(
            ToolParameter.text("name", "Lower case, digits and _.").asRequired(),
            ToolParameter.text("type", "number, integer, text, address, prefix or time.")
                    .asRequired(),
            ToolParameter.text("description", "What it means."),
            ToolParameter.text("default", "Its value when it is left out."),
            ToolParameter.flag("optional", "Whether it may be left out without a default, and is then NULL."));
    private static final List<ToolParameter> PARAMETERS = List.of(
            ToolParameter.text(
                            "name",
                            "The new tool's name: lower case, digits and _. One of yours with that name is replaced.")
                    .asRequired(),
            ToolParameter.text("description", "What it answers, for whoever picks a tool.")
                    .asRequired(),
            ToolParameter.SQL_QUERY,
            new ToolParameter(
                    "parameters",
                    Json.object()
                            .put("type", "array")
                            .put("description", "One for each $name.")
                            .set("items", ToolParameter.inputSchema(PARAMETER_FIELDS)),
                    false),
            ToolParameter.text("proxy_name", "The only Proxy that it runs on. Any by default."));

    private final QueryCalls queries;
    private final NamedQueryFile namedQueries;
    private final DefinedQueries defined;

    DefineQuery(QueryCalls queries, NamedQueryFile namedQueries, DefinedQueries defined) {
        this.queries = queries;
        this.namedQueries = namedQueries;
        this.defined = defined;
    }

    @Override
    public Definition definition() {
        return new Definition(
                "define_query", "Define a named query", DESCRIPTION, ToolParameter.inputSchema(PARAMETERS));
    }

    @Override
    public boolean changesState() {
        return true;
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        Arguments arguments = ToolParameter.read(PARAMETERS, call);
        NamedQuery query = new NamedQuery(
                arguments.requiredText("name"),
                arguments.requiredText("description").strip(),
                arguments.text("proxy_name"),
                arguments.requiredText("sql_query").strip(),
                arguments
                        .objects(
                                "parameters",
                                PARAMETER_FIELDS.stream()
                                        .map(ToolParameter::name)
                                        .toList())
                        .stream()
                        .map(part -> NamedQuery.Parameter.of(
                                part.requiredText("name"),
                                part.requiredText("type"),
                                requireNonNullElse(part.text("description"), "").strip(),
                                part.scalar("default"),
                                part.flag("optional")))
                        .toList(),
                false,
                false);
        if (namedQueries.current().stream()
                .anyMatch(other -> other.name().equals(query.name())
                        && (other.connectorName() == null
                                || AccessPolicy.isVisible(call.caller(), other.connectorName())))) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "The operator already has a query named '" + query.name() + "'. Pick another name.");
        }
        Map<String, SqlConstant> nullValues = query.parameters().stream()
                .collect(Collectors.toMap(NamedQuery.Parameter::name, declared -> SqlConstant.NULL));
        return queries.coordinator()
                .validate(
                        new Requests.Validate(call.caller(), new CallerSql(query.sql(), query.name(), nullValues)),
                        call.cancellation())
                .map(passed -> {
                    defined.define(
                            call.caller(), ListedTool.of(new NamedQueryTool(queries, query)), DefinedQueries.LIFETIME);
                    return Json.object()
                            .put("name", query.name())
                            .put("yaml", query.toYaml())
                            .put(
                                    "note",
                                    "The query is now a tool that only you can call, for 8 hours or until the service restarts. Its columns are checked when it runs. To keep it, have the operator add this YAML to the file at HD_MCP_QUERIES_PATH.");
                });
    }
}
