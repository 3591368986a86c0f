package io.hdmcp.model.address;

import java.io.Serializable;
import java.util.Map;

/** The network names that ip_label returns, keyed by prefix. */
public record NamedNetworks(Map<Prefix, String> names) implements Serializable {
    public static final NamedNetworks NONE = new NamedNetworks(Map.of());
}
