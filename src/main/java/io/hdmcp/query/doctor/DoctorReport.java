package io.hdmcp.query.doctor;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.connector.DoctorCheck;
import io.hdmcp.model.Json;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The doctor's findings: the checks of the service, and the checks of each connector by the connector's name. */
public record DoctorReport(List<DoctorCheck> serviceChecks, Map<String, List<DoctorCheck>> connectorChecks) {
    public boolean allPass() {
        return DoctorCheck.allPass(serviceChecks)
                && connectorChecks.values().stream().allMatch(DoctorCheck::allPass);
    }

    public ObjectNode json() {
        ObjectNode json = Json.object().put("ok", allPass());
        ArrayNode checks = json.putArray("checks");
        forEach((connector, check) -> checks.addObject()
                .put("name", check.name())
                .put("proxy", connector)
                .put("status", status(check))
                .put("detail", check.detail()));
        return json;
    }

    public String text() {
        StringBuilder text = new StringBuilder();
        forEach((connector, check) -> text.append("%-4s  %s%s: %s%n"
                .formatted(
                        status(check),
                        connector == null ? "" : "Proxy '" + connector + "', ",
                        check.name(),
                        check.detail())));
        return text.toString();
    }

    private void forEach(BiConsumer<@Nullable String, DoctorCheck> action) {
        serviceChecks.forEach(check -> action.accept(null, check));
        connectorChecks.forEach((name, checks) -> checks.forEach(check -> action.accept(name, check)));
    }

    private static String status(DoctorCheck check) {
        return check.status().name().toLowerCase(Locale.ROOT);
    }
}
