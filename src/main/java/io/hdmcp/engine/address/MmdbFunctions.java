package io.hdmcp.engine.address;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import com.maxmind.db.Reader;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.error.Failure;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The SQL functions ip_asn, ip_org and ip_country. They read the files in HD_MCP_MMDB, and never use the network.
 * Thread-safe.
 */
public final class MmdbFunctions {
    private final List<MmdbFile> files;
    private volatile Map<MmdbField, MmdbLookup> lookups = Map.of();

    /** No file is read until a statement needs it. */
    public MmdbFunctions(List<Path> paths) {
        this.files = paths.stream().map(MmdbFile::new).toList();
    }

    public void register(FunctionRegistry registry) {
        List<String> address = List.of(SqlType.ADDRESS_STORAGE_TYPE);
        registry.registerInfallible(
                MmdbField.ASN.function, InfallibleFunction.of(address, NativeType.BIGINT, (in, row) ->
                        (Long) lookup(MmdbField.ASN).find(in[0].address(row))));
        for (MmdbField field : List.of(MmdbField.ORGANIZATION, MmdbField.COUNTRY)) {
            registry.registerInfallible(
                    field.function, InfallibleFunction.of(address, NativeType.PREPARED_TEXT, (in, row) ->
                            (NativeText) lookup(field).find(in[0].address(row))));
        }
    }

    private MmdbLookup lookup(MmdbField field) {
        MmdbLookup lookup = lookups.get(field);
        if (lookup == null) {
            throw new Failure(
                    INVALID_SQL,
                    field.function + " needs a database of " + field.inWords
                            + ", and HD_MCP_MMDB names none. Have the operator add one, such as GeoLite2, DB-IP or IPinfo.");
        }
        return lookup;
    }

    /**
     * Reloads changed databases if {@code functions} includes a lookup function, and throws if such a function has no
     * database. Blocks.
     */
    public void prepareFor(Set<String> functions) {
        List<MmdbField> used = Stream.of(MmdbField.values())
                .filter(field -> functions.contains(field.function))
                .toList();
        if (!used.isEmpty()) {
            refresh();
            used.forEach(this::lookup);
        }
    }

    /** Returns the names of the functions that have a database. Blocks. */
    public List<String> available() {
        refresh();
        return lookups.keySet().stream().map(field -> field.function).toList();
    }

    private synchronized void refresh() {
        if (files.stream().filter(MmdbFile::refresh).count() == 0 && !lookups.isEmpty()) {
            return;
        }
        Map<MmdbField, MmdbLookup> current = new EnumMap<>(MmdbField.class);
        for (MmdbField field : MmdbField.values()) {
            List<Reader> databases = files.stream()
                    .flatMap(file -> file.readerFor(field).stream())
                    .toList();
            if (!databases.isEmpty()) {
                current.put(field, new MmdbLookup(field, databases));
            }
        }
        lookups = current;
    }
}
