package io.hdmcp.tools;

import io.hdmcp.access.Caller;
import io.hdmcp.access.Policy;
import io.hdmcp.config.NamedQueries;
import io.hdmcp.config.ProxyConfig;
import io.hdmcp.config.ProxyList;
import io.hdmcp.config.Settings;
import io.hdmcp.mcp.ListedTool;
import io.hdmcp.mcp.Offer;
import io.hdmcp.mcp.Prompt;
import io.hdmcp.mcp.Resources;
import io.hdmcp.mcp.Tool;
import io.hdmcp.query.Queries;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** What each caller is offered: the built-in tools that the policy allows them, the named queries, and their own. */
public final class Menu implements Offer {
    private final Policy policy;
    private final NamedQueries file;
    private final Guides guides;
    private final DefinedQueries defined;
    private final List<ListedTool> takingSql;
    private final List<ListedTool> forEveryone;
    private final ListedTool defineQuery;
    private final List<Consumer<Predicate<Caller>>> listeners = new CopyOnWriteArrayList<>();
    private volatile List<NamedQueryTool.Listed> named;
    private volatile List<ProxyConfig> gated = List.of();

    /** Blocks. */
    public Menu(Queries queries, Settings settings, NamedQueries file) {
        this.policy = new Policy(settings.access());
        this.file = file;
        this.guides = new Guides(queries);
        this.defined = new DefinedQueries(owner -> announce(owner::hasIdentityOf));
        this.takingSql = listed(
                new ExecuteHdQuery(queries),
                new ExecuteRawSqlQuery(queries, settings.limits().fetchTtl()),
                new ExplainHdQuery(queries),
                new SubmitHdQuery(queries));
        this.forEveryone = listed(
                new DescribeHd(queries),
                new HdQueryStatus(queries),
                new CancelHdQuery(queries),
                new HdQueryLog(queries),
                new HdDoctor(queries));
        this.defineQuery = ListedTool.of(new DefineQuery(queries, file, defined));
        this.named = NamedQueryTool.listed(queries, file.current());
        file.watch(changed -> {
            named = NamedQueryTool.listed(queries, changed);
            announce(everyone -> true);
        });
    }

    private static List<ListedTool> listed(Tool... tools) {
        return Arrays.stream(tools).map(ListedTool::of).toList();
    }

    private void announce(Predicate<Caller> affected) {
        listeners.forEach(listener -> listener.accept(affected));
    }

    /** Takes each new Proxy list, on any thread. */
    public void apply(ProxyList list) {
        List<ProxyConfig> before = gated;
        gated = list.proxies().stream()
                .filter(proxy -> proxy.allowGroups() != null)
                .toList();
        if (!gated.equals(before) && !named.isEmpty()) {
            announce(everyone -> true);
        }
    }

    private boolean mayUse(Caller caller, String proxyName) {
        return Policy.isInSight(caller, proxyName)
                && gated.stream().allMatch(proxy -> !proxy.name().equals(proxyName) || Policy.admits(proxy, caller));
    }

    private boolean takesSql(Caller caller) {
        return policy.barToSql(caller).isEmpty();
    }

    @Override
    public String instructions(Caller caller) {
        return takesSql(caller) ? Instructions.WITH_SQL : Instructions.WITHOUT_SQL;
    }

    @Override
    public List<ListedTool> tools(Caller caller) {
        List<ListedTool> tools = new ArrayList<>(takesSql(caller) ? takingSql : List.of());
        tools.addAll(forEveryone);
        for (NamedQueryTool.Listed query : named) {
            if (query.proxy() == null || mayUse(caller, query.proxy())) {
                tools.add(query.tool());
            }
        }
        if (policy.mayDefine(caller)) {
            tools.add(defineQuery);
            // One that the operator has since made permanent gives way.
            Set<String> taken = tools.stream().map(ListedTool::name).collect(Collectors.toSet());
            defined.of(caller).stream()
                    .filter(own -> !taken.contains(own.name()))
                    .forEach(tools::add);
        }
        return tools;
    }

    @Override
    public List<Prompt> prompts(Caller caller) {
        return takesSql(caller) ? Investigations.ALL : List.of();
    }

    @Override
    public Resources resources() {
        return guides;
    }

    @Override
    public boolean watchTools(Consumer<Predicate<Caller>> listener) {
        listeners.add(listener);
        return file.canChange() || policy.allowsDefining();
    }
}
