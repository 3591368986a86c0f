package io.hdmcp.config;

import io.hdmcp.model.SqlNames;
import io.hdmcp.model.View;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.NamedNetworks;
import io.hdmcp.model.address.Prefix;
import io.hdmcp.model.error.Failure;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads the names that proxies.yaml defines for SQL: views and networks. */
final class DefinitionParser {
    private static final int MAX_VIEWS = 100;

    private DefinitionParser() {}

    /** Returns the mapping under {@code key}, after checking that its keys are valid and distinct table names. */
    static YamlMapping tablesUnder(YamlMapping parent, String key, int max) {
        YamlMapping tables = parent.mapping(key);
        if (tables.keys().size() > max) {
            throw parent.errorAt(key, "there may be up to " + max + " " + key);
        }
        Set<String> taken = new HashSet<>();
        for (String name : tables.keys()) {
            if (name.isEmpty() || !name.equals(SqlNames.identifier(name))) {
                throw tables.errorAt(name, "a name under " + key + " is made of letters, digits and '_'");
            }
            if (!taken.add(SqlNames.foldCase(name))) {
                throw tables.errorAt(name, "two names under " + key + " differ only in case, which SQL ignores here");
            }
        }
        return tables;
    }

    static List<View> views(YamlMapping entry) {
        if (!entry.keys().contains("views")) {
            return List.of();
        }
        YamlMapping views = tablesUnder(entry, "views", MAX_VIEWS);
        return views.keys().stream().map(name -> view(views, name)).toList();
    }

    private static View view(YamlMapping views, String name) {
        YamlMapping view = views.mapping(name);
        view.allowOnly(List.of("sql", "description"));
        String sql = view.text("sql")
                .filter(text -> text.length() <= NamedQuery.MAX_SQL_CHARACTERS)
                .orElseThrow(() -> views.errorAt(
                        name, "'" + name + "' needs sql of up to " + NamedQuery.MAX_SQL_CHARACTERS + " characters"));
        return new View(name, view.text("description").orElse(""), sql, null);
    }

    static NamedNetworks networks(YamlMapping root) {
        if (!root.keys().contains("networks")) {
            return NamedNetworks.NONE;
        }
        YamlMapping networks = root.mapping("networks");
        Map<Prefix, String> names = new HashMap<>();
        for (String name : networks.keys()) {
            for (String text : networks.texts(name)) {
                // Host bits are rejected, because 10.0.1.0/16 is more often a mistyped length than a way to write
                // 10.0.0.0/16.
                Prefix prefix = Prefix.parse(text)
                        .filter(parsed -> !parsed.holdsBothFamilies()
                                && Address.parse(text.split("/", -1)[0]).equals(Optional.of(parsed.first())))
                        .orElseThrow(
                                () -> networks.errorAt(
                                        name,
                                        Failure.quote(text)
                                                + " is not a network's first address and length, such as 10.0.0.0/16 or 2001:db8::/32"));
                String other = names.put(prefix, name);
                if (other != null && !other.equals(name)) {
                    throw networks.errorAt(
                            name, prefix + " is under both " + Failure.quote(other) + " and " + Failure.quote(name));
                }
            }
        }
        return new NamedNetworks(Map.copyOf(names));
    }
}
