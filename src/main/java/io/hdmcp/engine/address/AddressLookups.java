package io.hdmcp.engine.address;

import java.nio.file.Path;
import java.util.List;

/** The data behind the lookup functions, which all the DuckDB instances of an engine process share. */
public record AddressLookups(MmdbFunctions databases, PrefixFunctions prefixes) {
    public AddressLookups(List<Path> mmdbFiles) {
        this(new MmdbFunctions(mmdbFiles), new PrefixFunctions());
    }

    public void register(FunctionRegistry registry) {
        databases.register(registry);
        prefixes.register(registry);
        ProtocolFunctions.register(registry);
    }
}
