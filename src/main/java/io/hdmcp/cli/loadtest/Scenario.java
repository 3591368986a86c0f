package io.hdmcp.cli.loadtest;

import io.hdmcp.config.YamlMapping;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * What each scripted client does: its {@code setup} once, then its {@code steps} over and over.
 *
 * @param rate calls per second across all clients, or 0 for each client to call again as soon as it is answered
 * @param warmup the initial period, in which answers are checked but not timed
 */
public record Scenario(
        Transport transport,
        int clients,
        int rate,
        Duration warmup,
        Duration duration,
        List<ScenarioStep> setup,
        List<ScenarioStep> steps) {
    public static final int MAX_CLIENTS = 20_000;
    public static final int MAX_RATE = 1_000_000;

    public enum Transport {
        /** Streamable HTTP, with a session for each client. */
        SESSION,
        /** Streamable HTTP with no handshake. */
        SESSIONLESS,
        /** Streamable HTTP in protocol revision 2026-07-28, which has no handshake. */
        STATELESS,
        /** HTTP+SSE. */
        SSE
    }

    public static Scenario from(YamlMapping yaml) {
        yaml.allowOnly(List.of("transport", "clients", "rate", "warmup", "duration", "setup", "steps"));
        Set<String> variables = new HashSet<>(ScenarioStep.BUILT_IN_VARIABLES);
        List<ScenarioStep> setup = yaml.mappings("setup").stream()
                .map(step -> ScenarioStep.read(step, variables))
                .toList();
        List<ScenarioStep> steps = yaml.mappings("steps").stream()
                .map(step -> ScenarioStep.read(step, variables))
                .toList();
        if (steps.isEmpty()) {
            throw yaml.error("a scenario needs a list of steps");
        }
        String[] transports = Arrays.stream(Transport.values())
                .map(each -> each.name().toLowerCase(Locale.ROOT))
                .toArray(String[]::new);
        return new Scenario(
                Transport.valueOf(yaml.choice("transport", transports).toUpperCase(Locale.ROOT)),
                yaml.integer("clients", 1, MAX_CLIENTS, 1),
                yaml.integer("rate", 1, MAX_RATE, 0),
                yaml.duration("warmup").orElse(Duration.ZERO),
                yaml.duration("duration").orElse(Duration.ofSeconds(10)),
                setup,
                steps);
    }
}
