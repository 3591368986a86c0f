package io.hdmcp.cli.loadtest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.hdmcp.config.YamlMapping;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One request and its expected answer. In a string, {@code ${name}} is replaced by that variable's value. A string that
 * consists only of the placeholder takes the variable's JSON type.
 *
 * @param expected maps a JSON pointer into the answer to the value that must be there
 * @param saved maps a variable's name to the JSON pointer of the value to save in it
 */
public record ScenarioStep(String method, ObjectNode params, ObjectNode expected, ObjectNode saved) {
    /** {@code n} is the call's number across all clients, and {@code client} is the client's number. */
    static final Set<String> BUILT_IN_VARIABLES = Set.of("n", "client");

    private static final Pattern VARIABLE = Pattern.compile("\\$\\{([^}]*)}");

    /** Parses a step, and adds the names of the variables that it saves to {@code variables}. */
    static ScenarioStep read(YamlMapping yaml, Set<String> variables) {
        Optional<String> tool = yaml.text("tool");
        yaml.allowOnly(
                tool.isPresent()
                        ? List.of("tool", "arguments", "expect", "save")
                        : List.of("method", "params", "expect", "save", "tool"));
        ScenarioStep step = new ScenarioStep(
                tool.isPresent()
                        ? "tools/call"
                        : yaml.text("method").orElseThrow(() -> yaml.error("a step needs a tool or a method")),
                tool.map(name -> Json.object().put("name", name).<ObjectNode>set("arguments", yaml.json("arguments")))
                        .orElseGet(() -> yaml.json("params")),
                yaml.json("expect"),
                yaml.json("save"));
        VARIABLE.matcher(step.params + " " + step.expected)
                .results()
                .map(use -> use.group(1))
                .filter(name -> !variables.contains(name))
                .findFirst()
                .ifPresent(name -> {
                    throw yaml.error("no earlier step saves the variable " + Failure.quote(name));
                });
        if (!Stream.concat(
                        step.expected.propertyStream().map(Map.Entry::getKey),
                        step.saved.valueStream().map(JsonNode::asText))
                .allMatch(pointer -> pointer.startsWith("/"))) {
            throw yaml.error("expect and save take JSON pointers, such as /rows/0/0");
        }
        step.saved.fieldNames().forEachRemaining(variables::add);
        return step;
    }

    JsonNode paramsWith(Map<String, JsonNode> variables) {
        return substitute(params, variables);
    }

    /**
     * Throws {@link CallFailure} unless the response is as expected, and stores the saved values in {@code variables}.
     */
    void check(JsonNode response, Map<String, JsonNode> variables) {
        if (response.has("error")) {
            throw new CallFailure(
                    "RPC " + response.at("/error/code").asText(),
                    response.at("/error/message").asText());
        }
        JsonNode result = response.path("result");
        if (result.path("isError").asBoolean()) {
            String text = result.at("/content/0/text").asText();
            throw new CallFailure(
                    text.matches("(?s)[A-Z_]{3,20}: .*") ? text.substring(0, text.indexOf(':')) : "TOOL_ERROR", text);
        }
        if (!result.isObject()) {
            throw new CallFailure(CallFailure.WRONG_ANSWER, "The response has no result.");
        }
        JsonNode answer = result.has("structuredContent") ? result.get("structuredContent") : result;
        expected.properties().forEach(expectation -> {
            JsonNode wanted = substitute(expectation.getValue(), variables);
            JsonNode found = answer.at(expectation.getKey());
            if (!wanted.equals(ScenarioStep::compare, found)) {
                throw new CallFailure(
                        CallFailure.WRONG_ANSWER,
                        expectation.getKey() + " is " + (found.isMissingNode() ? "missing" : found) + ", not "
                                + wanted);
            }
        });
        saved.properties().forEach(save -> {
            JsonNode found = answer.at(save.getValue().asText());
            if (found.isMissingNode()) {
                throw new CallFailure(CallFailure.WRONG_ANSWER, save.getValue().asText() + " is missing");
            }
            variables.put(save.getKey(), found);
        });
    }

    /** Returns 0 for equal values. 1 equals 1.0, but does not equal "1". */
    private static int compare(JsonNode one, JsonNode other) {
        if (one.isNumber() && other.isNumber()) {
            return one.decimalValue().compareTo(other.decimalValue());
        }
        return one.equals(other) ? 0 : 1;
    }

    private static JsonNode substitute(JsonNode template, Map<String, JsonNode> variables) {
        if (template.isObject()) {
            ObjectNode filled = Json.object();
            template.properties().forEach(entry -> filled.set(entry.getKey(), substitute(entry.getValue(), variables)));
            return filled;
        }
        if (template.isArray()) {
            return Json.array()
                    .addAll(template.valueStream()
                            .map(item -> substitute(item, variables))
                            .toList());
        }
        Matcher uses = VARIABLE.matcher(template.asText());
        if (uses.matches()) {
            return variables.getOrDefault(uses.group(1), NullNode.getInstance());
        }
        return template.isTextual()
                ? TextNode.valueOf(uses.replaceAll(use -> Matcher.quoteReplacement(variables
                        .getOrDefault(use.group(1), NullNode.getInstance())
                        .asText())))
                : template;
    }
}
