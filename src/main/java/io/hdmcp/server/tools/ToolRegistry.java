package io.hdmcp.server.tools;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.auth.AccessPolicy;
import io.hdmcp.auth.Caller;
import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.config.ConnectorList;
import io.hdmcp.config.NamedQueryFile;
import io.hdmcp.config.Settings;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.ListedTool;
import io.hdmcp.server.mcp.McpCatalog;
import io.hdmcp.server.mcp.Prompt;
import io.hdmcp.server.mcp.ResourceProvider;
import io.hdmcp.server.mcp.Task;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Decides which tools each caller is offered: the built-in tools that the access policy allows, the operator's named
 * queries, and the queries that the caller has defined.
 */
public final class ToolRegistry implements McpCatalog {
    private final QueryCalls queries;
    private final AccessPolicy policy;
    private final NamedQueryFile namedQueries;
    private final GuideAndSchemaResources resources;
    private final DefinedQueries defined;
    private final List<ListedTool> sqlTools;
    private final List<ListedTool> commonTools;
    private final ListedTool defineQuery;
    private final List<Consumer<Predicate<Caller>>> listeners = new CopyOnWriteArrayList<>();
    private volatile List<NamedQueryTool.Listed> namedQueryTools;
    private volatile List<ConnectorConfig> groupRestricted = List.of();

    /** Blocks while it reads the SQL guide from the jar. */
    public ToolRegistry(
            CoordinatorClient coordinator, Settings settings, NamedQueryFile namedQueries, ExploreLinks links) {
        this.queries = new QueryCalls(coordinator, links);
        this.policy = new AccessPolicy(settings.access());
        this.namedQueries = namedQueries;
        this.resources = new GuideAndSchemaResources(coordinator);
        this.defined = new DefinedQueries(owner -> notifyListeners(owner::hasSameIdentityAs));
        this.sqlTools = listed(
                new ExecuteHdQuery(queries),
                new ExecuteRawSqlQuery(queries, settings.limits().fetchTtl()),
                new ChartHdQuery(queries),
                new ExportHdQuery(queries),
                new ExplainHdQuery(queries),
                new SubmitHdQuery(queries));
        this.commonTools = listed(
                new DescribeHd(coordinator),
                new HdQueryStatus(coordinator),
                new CancelHdQuery(coordinator),
                new HdQueryLog(coordinator),
                new HdDoctor(coordinator));
        this.defineQuery = ListedTool.of(new DefineQuery(queries, namedQueries, defined));
        this.namedQueryTools = NamedQueryTool.listed(queries, namedQueries.current());
        namedQueries.addListener(changed -> {
            namedQueryTools = NamedQueryTool.listed(queries, changed);
            notifyListeners(everyone -> true);
        });
    }

    private static List<ListedTool> listed(Tool... tools) {
        return Arrays.stream(tools).map(ListedTool::of).toList();
    }

    private void notifyListeners(Predicate<Caller> affected) {
        listeners.forEach(listener -> listener.accept(affected));
    }

    /** Applies a new connector list. Any thread may call this method. */
    public void apply(ConnectorList list) {
        List<ConnectorConfig> before = groupRestricted;
        groupRestricted = list.connectors().stream()
                .filter(connector -> connector.allowGroups() != null)
                .toList();
        if (!groupRestricted.equals(before) && !namedQueryTools.isEmpty()) {
            notifyListeners(everyone -> true);
        }
    }

    private boolean mayUse(Caller caller, String connectorName) {
        return AccessPolicy.isVisible(caller, connectorName)
                && groupRestricted.stream()
                        .allMatch(connector -> !connector.name().equals(connectorName)
                                || AccessPolicy.allowsGroupsOf(connector, caller));
    }

    private boolean maySendSql(Caller caller) {
        return policy.sqlRefusalReason(caller).isEmpty();
    }

    @Override
    public String instructions(Caller caller) {
        return maySendSql(caller) ? ServerInstructions.WITH_SQL : ServerInstructions.WITHOUT_SQL;
    }

    @Override
    public List<ListedTool> tools(Caller caller) {
        List<ListedTool> tools = new ArrayList<>(maySendSql(caller) ? sqlTools : List.of());
        tools.addAll(commonTools);
        for (NamedQueryTool.Listed query : namedQueryTools) {
            if (query.connectorName() == null || mayUse(caller, query.connectorName())) {
                tools.add(query.tool());
            }
        }
        if (policy.mayDefineQueries(caller)) {
            tools.add(defineQuery);
            // If the operator has since added a named query with the same name, it hides the caller's own query.
            Set<String> taken = tools.stream().map(ListedTool::name).collect(Collectors.toSet());
            defined.of(caller).stream()
                    .filter(own -> !taken.contains(own.name()))
                    .forEach(tools::add);
        }
        return tools;
    }

    /**
     * Returns the request that a named query's tool would make for these arguments. Any thread may call this method.
     */
    public Requests.Execute namedQueryRequest(
            Caller caller, String name, JsonNode arguments, Requests.FullScanConsent consent, RowSink rows) {
        for (ListedTool listed : tools(caller)) {
            if (listed.name().equals(name) && listed.tool() instanceof NamedQueryTool query) {
                return query.request(caller, query.read(arguments), consent, rows);
            }
        }
        throw new Failure(INVALID_ARGUMENT, "There is no named query " + Failure.quote(name) + ". Choose another.");
    }

    @Override
    public List<Prompt> prompts(Caller caller) {
        return maySendSql(caller) ? InvestigationPrompts.ALL : List.of();
    }

    @Override
    public ResourceProvider resources() {
        return resources;
    }

    @Override
    public Future<Optional<Task>> task(String id, Caller caller, boolean cancel) {
        return queries.task(id, caller, cancel);
    }

    @Override
    public boolean addToolListListener(Consumer<Predicate<Caller>> listener) {
        listeners.add(listener);
        return namedQueries.canChange() || policy.allowsDefiningQueries();
    }
}
