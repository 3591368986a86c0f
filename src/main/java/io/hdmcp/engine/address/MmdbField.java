package io.hdmcp.engine.address;

import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** What SQL can ask of a MaxMind-format database, and where each maker's layout keeps it. */
enum MmdbField {
    ASN("ip_asn", "AS numbers"),
    ORGANIZATION("ip_org", "AS names"),
    COUNTRY("ip_country", "countries");

    private static final Pattern AS_NUMBER = Pattern.compile("(AS)?\\d{1,10}");
    private static final Pattern NAME = Pattern.compile("(?s).+");
    private static final Pattern COUNTRY_CODE = Pattern.compile("[A-Z]{2}");

    final String function;
    final String inWords;

    MmdbField(String function, String inWords) {
        this.function = function;
        this.inWords = inWords;
    }

    /** A Long for the AS number, and otherwise a String. GeoLite2's key comes first, then those of DB-IP and IPinfo. */
    Optional<?> in(Map<?, ?> entry) {
        // IPinfo's database of autonomous systems has their names under "name", and where they are registered under
        // "country".
        boolean describesAs = entry.containsKey("asn") && entry.containsKey("name");
        return switch (this) {
            case ASN ->
                first(entry, AS_NUMBER, "autonomous_system_number", "traits.autonomous_system_number", "asn")
                        .map(number -> Long.valueOf(number.replace("AS", "")));
            case ORGANIZATION ->
                first(
                        entry,
                        NAME,
                        "autonomous_system_organization",
                        "traits.autonomous_system_organization",
                        describesAs ? "name" : "as_name");
            case COUNTRY ->
                describesAs
                        ? Optional.empty()
                        : first(entry, COUNTRY_CODE, "country.iso_code", "country_code", "country");
        };
    }

    private static Optional<String> first(Map<?, ?> entry, Pattern pattern, String... paths) {
        for (String path : paths) {
            Object value = entry;
            for (String key : path.split("\\.", -1)) {
                value = value instanceof Map<?, ?> parts ? parts.get(key) : null;
            }
            if ((value instanceof String || value instanceof Number)
                    && pattern.matcher(value.toString()).matches()) {
                return Optional.of(value.toString());
            }
        }
        return Optional.empty();
    }
}
