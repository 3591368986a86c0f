package io.hdmcp.doctor;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.failure.Check;
import io.hdmcp.json.Json;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The doctor's findings: those about the service, and each Proxy's by its name. */
public record Diagnosis(List<Check> service, Map<String, List<Check>> proxies) {
    public boolean passes() {
        return Check.allPass(service) && proxies.values().stream().allMatch(Check::allPass);
    }

    public ObjectNode json() {
        ObjectNode json = Json.object().put("ok", passes());
        ArrayNode checks = json.putArray("checks");
        forEach((proxy, check) -> checks.addObject()
                .put("name", check.name())
                .put("proxy", proxy)
                .put("status", status(check))
                .put("detail", check.detail()));
        return json;
    }

    public String text() {
        StringBuilder text = new StringBuilder();
        forEach((proxy, check) -> text.append("%-4s  %s%s: %s%n"
                .formatted(
                        status(check), proxy == null ? "" : "Proxy '" + proxy + "', ", check.name(), check.detail())));
        return text.toString();
    }

    private void forEach(BiConsumer<@Nullable String, Check> action) {
        service.forEach(check -> action.accept(null, check));
        proxies.forEach((name, checks) -> checks.forEach(check -> action.accept(name, check)));
    }

    private static String status(Check check) {
        return check.status().name().toLowerCase(Locale.ROOT);
    }
}
