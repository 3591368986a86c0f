package io.hdmcp.server.mcp;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.error.Failure;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An MCP prompt: a prepared request that a person can pick in their MCP host.
 *
 * @param template the prompt's text, in which each {@code {name}} is replaced by the argument of that name
 */
public record Prompt(String name, String title, String description, List<Argument> arguments, String template) {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{(\\w+)}");

    /** An argument of a prompt. The argument is required if {@code defaultValue} is null. */
    public record Argument(
            String name, String description, @Nullable String defaultValue) {}

    String render(JsonNode values) {
        Map<String, String> filled = new HashMap<>();
        for (Argument argument : arguments) {
            String given = values.path(argument.name()).asText("");
            String value = given.isBlank() ? argument.defaultValue() : given;
            if (value == null) {
                throw new JsonRpcError(
                        JsonRpcError.INVALID_PARAMS,
                        "The prompt " + name + " needs the argument " + argument.name() + ".");
            }
            filled.put(argument.name(), value);
        }
        values.fieldNames().forEachRemaining(given -> {
            if (!filled.containsKey(given)) {
                throw new JsonRpcError(
                        JsonRpcError.INVALID_PARAMS,
                        "The prompt " + name + " has no argument " + Failure.quote(given) + ".");
            }
        });
        return PLACEHOLDER
                .matcher(template)
                .replaceAll(placeholder -> Matcher.quoteReplacement(requireNonNull(filled.get(placeholder.group(1)))));
    }
}
