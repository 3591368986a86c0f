package io.hdmcp.tools;

import static io.hdmcp.failure.Code.INVALID_ARGUMENT;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.access.Policy;
import io.hdmcp.config.NamedQueries;
import io.hdmcp.config.NamedQuery;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.hdmcp.mcp.ListedTool;
import io.hdmcp.mcp.Tool;
import io.hdmcp.query.Arguments;
import io.hdmcp.query.Queries;
import io.hdmcp.query.Requests;
import io.hdmcp.query.Statement;
import io.hdmcp.schema.Constant;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Makes a named query of the caller's own. It is the only tool that changes anything. */
final class DefineQuery implements Tool {
    private static final String DESCRIPTION = """
            Save SQL as a tool of its own, for you alone and for 8 hours. Write $name in the SQL for each parameter, outside \
            quotes. The reply has the YAML with which an operator can make it permanent. It runs nothing.""";
    private static final List<Parameter> PARAMETER_FIELDS = List.of(
            Parameter.text("name", "Small letters, digits and _.").asRequired(),
            Parameter.text("type", "number, integer, text, address, prefix or time.")
                    .asRequired(),
            Parameter.text("description", "What it means."),
            Parameter.text("default", "Its value when it is left out."),
            Parameter.flag("optional", "Whether it may be left out without a default, and is then NULL."));
    private static final List<Parameter> PARAMETERS = List.of(
            Parameter.text(
                            "name",
                            "The new tool's name: small letters, digits and _. One of yours with that name is replaced.")
                    .asRequired(),
            Parameter.text("description", "What it answers, for whoever picks a tool.")
                    .asRequired(),
            Parameter.SQL_QUERY,
            new Parameter(
                    "parameters",
                    Json.object()
                            .put("type", "array")
                            .put("description", "One for each $name.")
                            .set("items", Parameter.inputSchema(PARAMETER_FIELDS)),
                    false),
            Parameter.text("proxy_name", "The only Proxy that it runs on. Any by default."));

    private final Queries coordinator;
    private final NamedQueries namedQueries;
    private final DefinedQueries defined;

    DefineQuery(Queries coordinator, NamedQueries namedQueries, DefinedQueries defined) {
        this.coordinator = coordinator;
        this.namedQueries = namedQueries;
        this.defined = defined;
    }

    @Override
    public Definition definition() {
        return new Definition("define_query", "Define a named query", DESCRIPTION, Parameter.inputSchema(PARAMETERS));
    }

    @Override
    public boolean changesState() {
        return true;
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        Arguments arguments = Parameter.read(PARAMETERS, call);
        NamedQuery query = new NamedQuery(
                arguments.requiredText("name"),
                arguments.requiredText("description").strip(),
                arguments.text("proxy_name"),
                arguments.requiredText("sql_query").strip(),
                arguments
                        .objects(
                                "parameters",
                                PARAMETER_FIELDS.stream().map(Parameter::name).toList())
                        .stream()
                        .map(part -> NamedQuery.Parameter.of(
                                part.requiredText("name"),
                                part.requiredText("type"),
                                requireNonNullElse(part.text("description"), "").strip(),
                                part.scalar("default"),
                                part.flag("optional")))
                        .toList());
        if (namedQueries.current().stream()
                .anyMatch(other -> other.name().equals(query.name())
                        && (other.connectorName() == null || Policy.isVisible(call.caller(), other.connectorName())))) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "The operator already has a query named '" + query.name() + "'. Pick another name.");
        }
        Map<String, Constant> nullValues = query.parameters().stream()
                .collect(Collectors.toMap(NamedQuery.Parameter::name, declared -> Constant.NULL));
        return coordinator
                .validate(
                        new Requests.Guard(call.caller(), new Statement(query.sql(), query.name(), nullValues)),
                        call.cancellation())
                .map(passed -> {
                    defined.define(
                            call.caller(),
                            ListedTool.of(new NamedQueryTool(coordinator, query)),
                            DefinedQueries.LIFETIME);
                    return Json.object()
                            .put("name", query.name())
                            .put("yaml", query.toYaml())
                            .put(
                                    "note",
                                    "It is now a tool, yours alone, for 8 hours or until a restart. Its columns are checked when it runs. To keep it, have the operator add this to the file at HD_MCP_QUERIES_PATH.");
                });
    }
}
