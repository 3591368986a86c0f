package io.hdmcp.engine.address;

import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** A value that SQL can look up in a MaxMind-format database, and the keys under which each vendor stores it. */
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

    /**
     * Returns this field of a database entry: a Long for the AS number, and otherwise a String. GeoLite2's key is tried
     * first, then the keys of DB-IP and IPinfo.
     */
    Optional<?> in(Map<?, ?> entry) {
        // In IPinfo's AS database, "name" is the AS name, and "country" is where the AS is registered rather than where
        // the address is.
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
