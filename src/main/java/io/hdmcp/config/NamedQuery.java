package io.hdmcp.config;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static java.util.stream.Collectors.joining;

import io.hdmcp.model.ParameterType;
import io.hdmcp.model.error.Failure;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.Yaml;

/**
 * SQL that is offered as a tool of its own. The constructor rejects an invalid definition.
 *
 * @param connectorName the only connector that the query runs on, or null for any connector
 * @param sql the statement, with {@code $name} for each parameter
 * @param readsFlows whether the table {@code flows} in the SQL stands for a dataset of flows that the caller may choose
 * @param includesActive whether window_by defaults to active
 */
public record NamedQuery(
        String name,
        String description,
        @Nullable String connectorName,
        String sql,
        List<Parameter> parameters,
        boolean readsFlows,
        boolean includesActive) {
    public static final int MAX_SQL_CHARACTERS = 16_384;

    private static final int MAX_TEXT_CHARACTERS = 1024;
    private static final int MAX_PARAMETERS = 20;
    private static final String NAME_PATTERN = "[a-z][a-z0-9_]{0,63}";
    private static final Pattern RESERVED_NAME =
            Pattern.compile("hd_.*|.*_hd(_.*)?|execute_raw_sql_query|define_query");
    private static final Set<String> WINDOW_ARGUMENTS =
            Set.of("proxy_name", "sql_query", "last_seconds", "start_time", "end_time", "query_qos", "max_rows");

    /**
     * A parameter of a named query. It is required unless it has a {@code defaultValue} or is {@code optional}. An
     * omitted parameter with no default is NULL.
     */
    public record Parameter(
            String name,
            ParameterType type,
            String description,
            @Nullable String defaultValue,
            boolean optional) {
        public static Parameter of(
                String name, String typeName, String description, @Nullable String defaultValue, boolean optional) {
            require(
                    name.matches(NAME_PATTERN) && !WINDOW_ARGUMENTS.contains(name),
                    "A parameter's name is up to 64 lowercase letters, digits and '_', and must differ from the built-in arguments such as start_time. "
                            + Failure.quote(name) + " is not valid.");
            ParameterType type = Arrays.stream(ParameterType.values())
                    .filter(each -> each.label().equals(typeName))
                    .findFirst()
                    .orElseThrow(() -> new Failure(
                            INVALID_ARGUMENT,
                            "The type of '" + name + "' must be one of "
                                    + Arrays.stream(ParameterType.values())
                                            .map(ParameterType::label)
                                            .collect(joining(", "))
                                    + "."));
            require(
                    description.length() <= MAX_TEXT_CHARACTERS
                            && (defaultValue == null || defaultValue.length() <= MAX_TEXT_CHARACTERS),
                    "The description and default of '" + name + "' may have up to " + MAX_TEXT_CHARACTERS
                            + " characters each.");
            require(
                    defaultValue == null || type.parse(defaultValue).isPresent(),
                    "The default of '" + name + "' must be " + type.expected + ".");
            return new Parameter(name, type, description, defaultValue, optional);
        }

        public boolean isRequired() {
            return defaultValue == null && !optional;
        }
    }

    public NamedQuery {
        require(
                name.matches(NAME_PATTERN),
                "A query's name is up to 64 lowercase letters, digits and '_'. " + Failure.quote(name)
                        + " is not valid.");
        require(
                !RESERVED_NAME.matcher(name).matches(),
                "'" + name + "' is like a built-in tool's name. Pick another, without 'hd' in it.");
        require(
                !description.isBlank() && description.length() <= MAX_TEXT_CHARACTERS,
                "'" + name + "' needs a description of up to " + MAX_TEXT_CHARACTERS + " characters.");
        require(
                !sql.isBlank() && sql.length() <= MAX_SQL_CHARACTERS,
                "'" + name + "' needs sql of up to " + MAX_SQL_CHARACTERS + " characters.");
        require(
                connectorName == null || connectorName.matches(ConnectorConfig.NAME_PATTERN),
                "The proxy of '" + name + "' is not a Proxy's name.");
        require(
                parameters.size() <= MAX_PARAMETERS
                        && parameters.stream().map(Parameter::name).distinct().count() == parameters.size(),
                "'" + name + "' may have up to " + MAX_PARAMETERS + " parameters, each with a different name.");
        require(
                !readsFlows
                        || parameters.stream()
                                .noneMatch(parameter -> parameter.name().equals("dataset")),
                "'" + name + "' has reads_flows, which gives it the parameter dataset already.");
        // This text search catches the common mistake early. The parser does the exact check when the values are bound.
        for (Parameter parameter : parameters) {
            require(
                    sql.toLowerCase(Locale.ROOT).contains("$" + parameter.name()),
                    "The sql of '" + name + "' never uses $" + parameter.name() + ".");
        }
    }

    private static void require(boolean condition, String problem) {
        if (!condition) {
            throw new Failure(INVALID_ARGUMENT, problem);
        }
    }

    /** Returns this query as the YAML of a complete named-queries file. */
    public String toYaml() {
        Map<String, Object> declared = new LinkedHashMap<>();
        for (Parameter parameter : parameters) {
            Map<String, Object> entry =
                    new LinkedHashMap<>(Map.of("type", parameter.type().label()));
            entry.put("description", parameter.description().isBlank() ? null : parameter.description());
            entry.put("default", parameter.defaultValue());
            entry.put("optional", parameter.optional() ? true : null);
            entry.values().removeIf(Objects::isNull);
            declared.put(parameter.name(), entry);
        }
        Map<String, Object> query = new LinkedHashMap<>(Map.of("description", description));
        query.put("proxy", connectorName);
        query.put("sql", sql);
        query.put("parameters", declared.isEmpty() ? null : declared);
        query.values().removeIf(Objects::isNull);
        DumperOptions options = new DumperOptions();
        options.setNonPrintableStyle(DumperOptions.NonPrintableStyle.ESCAPE);
        return new Yaml(options).dumpAsMap(Map.of("queries", Map.of(name, query)));
    }
}
