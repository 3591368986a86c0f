package io.hdmcp.query.request;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.config.NamedQuery;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlConstant;
import io.hdmcp.model.error.Failure;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A call's arguments, read as leniently as is safe: null counts as absent, and a number may be passed as a string. */
public final class Arguments {
    private static final Pattern NUMBER = Pattern.compile("[+-]?\\d{1,30}(\\.\\d{1,30})?([eE][+-]?\\d{1,2})?");

    private static final int MAX_VALUE_CHARACTERS = 4096;

    private final JsonNode values;

    /** Rejects unknown argument names, because a mistyped {@code start_time} would otherwise start a full scan. */
    public Arguments(JsonNode values, List<String> known) {
        this.values = values;
        if (!values.isObject() && !Json.isAbsent(values)) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "The arguments are not a JSON object. Pass one with the keys " + String.join(", ", known) + ".");
        }
        for (Map.Entry<String, JsonNode> argument : values.properties()) {
            if (!known.contains(argument.getKey()) && !argument.getValue().isNull()) {
                throw new Failure(
                        INVALID_ARGUMENT,
                        "There is no argument " + Failure.quote(argument.getKey()) + ". The arguments are "
                                + String.join(", ", known) + ".");
            }
        }
    }

    private Arguments(JsonNode values) {
        this.values = values;
    }

    public Arguments with(String name, String value) {
        return new Arguments((values.isObject() ? values.<ObjectNode>deepCopy() : Json.object()).put(name, value));
    }

    public @Nullable String text(String name) {
        JsonNode value = values.path(name);
        if (Json.isAbsent(value)) {
            return null;
        }
        if (!value.isTextual()) {
            throw invalid(name, "a string");
        }
        return value.textValue();
    }

    public String requiredText(String name) {
        String text = text(name);
        if (text == null) {
            throw new Failure(INVALID_ARGUMENT, name + " is missing. Pass it as a string.");
        }
        return text;
    }

    /** Returns the enum constant that the argument names, ignoring case, or empty if the argument is absent. */
    public <E extends Enum<E>> Optional<E> choice(String name, Class<E> type) {
        List<E> choices = List.of(type.getEnumConstants());
        return Optional.ofNullable(text(name))
                .map(given -> choices.stream()
                        .filter(choice -> choice.name().equalsIgnoreCase(given))
                        .findFirst()
                        .orElseThrow(() -> invalid(name, "one of " + String.join(", ", namesOf(type)))));
    }

    public static List<String> namesOf(Class<? extends Enum<?>> choices) {
        return Arrays.stream(choices.getEnumConstants())
                .map(choice -> choice.name().toLowerCase(Locale.ROOT))
                .toList();
    }

    /** Returns a string, number or boolean argument as text, or null if the argument is absent. */
    public @Nullable String scalar(String name) {
        JsonNode value = values.path(name);
        if (value.isContainerNode()) {
            throw invalid(name, "one value");
        }
        return Json.isAbsent(value) ? null : value.asText();
    }

    public SqlConstant constant(NamedQuery.Parameter declared) {
        String given = scalar(declared.name());
        String text = given != null ? given : declared.defaultValue();
        if (text == null && declared.isRequired()) {
            throw new Failure(
                    INVALID_ARGUMENT, declared.name() + " is missing. Pass " + declared.type().expected + ".");
        }
        if (text != null && text.length() > MAX_VALUE_CHARACTERS) {
            throw invalid(declared.name(), "at most " + MAX_VALUE_CHARACTERS + " characters long");
        }
        return text == null
                ? SqlConstant.NULL
                : declared.type().parse(text).orElseThrow(() -> invalid(declared.name(), declared.type().expected));
    }

    /** Returns the argument's JSON value without validating it. */
    public JsonNode json(String name) {
        return values.path(name);
    }

    /** Returns the objects of a list argument, or an empty list if the argument is absent. */
    public List<Arguments> objects(String name, List<String> known) {
        JsonNode list = values.path(name);
        if (!list.isArray() && !Json.isAbsent(list)) {
            throw invalid(name, "a list of objects");
        }
        return list.valueStream().map(item -> new Arguments(item, known)).toList();
    }

    /** Returns a boolean argument, or false if the argument is absent. */
    public boolean flag(String name) {
        JsonNode value = values.path(name);
        if (!Json.isAbsent(value) && !value.asText().matches("(?i)true|false")) {
            throw invalid(name, "true or false");
        }
        return value.asText().equalsIgnoreCase("true");
    }

    public OptionalLong integer(String name, long min, long max, String expected) {
        if (Json.isAbsent(values.path(name))) {
            return OptionalLong.empty();
        }
        return OptionalLong.of(Json.wholeNumber(number(name), min, max).orElseThrow(() -> invalid(name, expected)));
    }

    /** Returns the argument's value, with a numeric string converted to a number. */
    JsonNode number(String name) {
        JsonNode value = values.path(name);
        return value.isTextual() && NUMBER.matcher(value.textValue().strip()).matches()
                ? JsonNodeFactory.instance.numberNode(
                        new BigDecimal(value.textValue().strip()))
                : value;
    }

    Failure invalid(String name, String expected) {
        JsonNode value = values.path(name);
        return new Failure(
                INVALID_ARGUMENT,
                name + " is " + Failure.quote(value.isTextual() ? value.textValue() : value.toString())
                        + ". It must be " + expected + ".");
    }
}
