package io.hdmcp.sql;

import io.hdmcp.model.SqlNames;
import io.hdmcp.model.View;
import io.hdmcp.model.address.NamedNetworks;
import java.io.Serializable;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The names that SQL on one connector can use besides its datasets.
 *
 * @param flows the view that a named query reads as its table of flows; null for other SQL
 * @param views the other views; if two have the same name, the first is used
 */
public record Definitions(@Nullable View flows, List<View> views, NamedNetworks networks) implements Serializable {
    public static final Definitions NONE = new Definitions(null, List.of(), NamedNetworks.NONE);

    /**
     * Returns a copy without the views and networks that {@code sql} cannot be using. Definitions are sent to the
     * engine with every step of a query, so they should be small.
     */
    public Definitions usedBy(String sql) {
        StringBuilder text = new StringBuilder(SqlNames.foldCase(sql + (flows == null ? "" : flows.sql())));
        Set<View> used = new HashSet<>();
        for (int before = -1; before < used.size(); ) {
            before = used.size();
            views.stream()
                    .filter(view -> text.indexOf(SqlNames.foldCase(view.name())) >= 0 && used.add(view))
                    .forEach(view -> text.append(SqlNames.foldCase(view.sql())));
        }
        return new Definitions(
                flows,
                views.stream().filter(used::contains).toList(),
                text.indexOf("ip_label") >= 0 ? networks : NamedNetworks.NONE);
    }

    public Definitions withViews(List<View> more) {
        return new Definitions(
                flows, Stream.concat(views.stream(), more.stream()).toList(), networks);
    }

    public Definitions withFlows(@Nullable View chosen) {
        return new Definitions(chosen, views, networks);
    }

    public List<String> viewNames() {
        return views.stream().map(View::name).toList();
    }
}
