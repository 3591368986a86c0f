package io.hdmcp.model.address;

import java.io.Serializable;
import java.util.Map;

/** The names that ip_label gives, by prefix. */
public record NamedNetworks(Map<Prefix, String> names) implements Serializable {
    public static final NamedNetworks NONE = new NamedNetworks(Map.of());
}
