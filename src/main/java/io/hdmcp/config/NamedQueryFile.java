package io.hdmcp.config;

import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.vertx.config.ConfigRetriever;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The named queries from the last valid version of the file at HD_MCP_QUERIES_PATH. */
public final class NamedQueryFile {
    private static final int MAX_QUERIES = 200;

    private final @Nullable WatchedFile<List<NamedQuery>> file;
    private final List<Consumer<List<NamedQuery>>> listeners = new CopyOnWriteArrayList<>();
    private volatile List<NamedQuery> current;

    private NamedQueryFile(@Nullable WatchedFile<List<NamedQuery>> file) {
        this.file = file;
        this.current = file == null ? List.of() : file.value();
    }

    /** Reads the file. If {@code path} is null, there are no named queries. */
    public static Future<NamedQueryFile> read(Vertx vertx, @Nullable Path path) {
        if (path == null) {
            return Future.succeededFuture(new NamedQueryFile(null));
        }
        return WatchedFile.open(new YamlFile(vertx, path), "list of named queries", NamedQueryFile::parse, () -> {
                    throw new SetupException(
                            path
                                    + " does not exist. Set HD_MCP_QUERIES_PATH to a file like conf/queries.yaml, or unset it.");
                })
                .map(NamedQueryFile::new);
    }

    private static List<NamedQuery> parse(YamlMapping root) {
        root.allowOnly(List.of("queries"));
        YamlMapping queries = root.mapping("queries");
        if (queries.keys().size() > MAX_QUERIES) {
            throw queries.error("there are more than " + MAX_QUERIES + " queries");
        }
        return queries.keys().stream().map(name -> query(queries, name)).toList();
    }

    private static NamedQuery query(YamlMapping queries, String name) {
        YamlMapping entry = queries.mapping(name);
        entry.allowOnly(List.of("description", "proxy", "sql", "parameters", "reads_flows", "window_by"));
        List<NamedQuery.Parameter> parameters = new ArrayList<>();
        if (entry.keys().contains("parameters")) {
            YamlMapping declared = entry.mapping("parameters");
            declared.keys().forEach(key -> parameters.add(parameter(declared, key)));
        }
        return withLineNumber(
                queries,
                name,
                () -> new NamedQuery(
                        name,
                        entry.text("description").orElse(""),
                        entry.text("proxy").orElse(null),
                        entry.text("sql").orElse(""),
                        parameters,
                        entry.choice("reads_flows", "false", "true").equals("true"),
                        entry.choice("window_by", "start", "active").equals("active")));
    }

    private static NamedQuery.Parameter parameter(YamlMapping parameters, String name) {
        YamlMapping entry = parameters.mapping(name);
        entry.allowOnly(List.of("type", "description", "default", "optional"));
        return withLineNumber(
                parameters,
                name,
                () -> NamedQuery.Parameter.of(
                        name,
                        entry.text("type").orElse(""),
                        entry.text("description").orElse(""),
                        entry.verbatim("default").orElse(null),
                        entry.choice("optional", "false", "true").equals("true")));
    }

    private static <T> T withLineNumber(YamlMapping mapping, String key, Supplier<T> reader) {
        try {
            return reader.get();
        } catch (Failure invalid) {
            throw mapping.errorAt(key, invalid.getMessage().replaceFirst("\\.$", ""));
        }
    }

    public boolean canChange() {
        return file != null;
    }

    public List<NamedQuery> current() {
        return current;
    }

    /** {@code listener} gets each new list, on the config watcher's event loop. */
    public void addListener(Consumer<List<NamedQuery>> listener) {
        listeners.add(listener);
    }

    Optional<ConfigRetriever> watchFile() {
        return Optional.ofNullable(file)
                .map(watched -> watched.watch((queries, error) -> {
                    if (!queries.equals(current)) {
                        current = queries;
                        listeners.forEach(listener -> listener.accept(queries));
                    }
                }));
    }
}
