package io.hdmcp.engine.address;

import static java.util.Objects.requireNonNullElse;

import io.hdmcp.model.ProtocolNames;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The SQL functions that translate between the numbers and the names of protocols and ports. */
public final class ProtocolFunctions {
    private ProtocolFunctions() {}

    public static void register(FunctionRegistry registry) {
        registry.registerInfallible(
                "protocol_name",
                InfallibleFunction.of(
                        List.of("BIGINT"),
                        NativeType.VARCHAR,
                        (in, row) -> ProtocolNames.protocolName(in[0].bigint(row))));
        registry.registerInfallible(
                "protocol_number",
                InfallibleFunction.of(
                        List.of("VARCHAR"), NativeType.BIGINT, (in, row) -> protocolNumber(in[0].text(row))));
        registry.registerFunction(
                "service_name", NativeType.BIGINT, NativeType.BIGINT, NativeType.VARCHAR, ProtocolNames::serviceName);
        registry.registerFunction(
                "service_name",
                NativeType.BIGINT,
                NativeType.VARCHAR,
                NativeType.VARCHAR,
                (port, protocol) -> ProtocolNames.serviceName(port, requireNonNullElse(protocolNumber(protocol), 0L)));
        registry.registerFunction("service_port", NativeType.VARCHAR, NativeType.BIGINT, ProtocolNames::servicePort);
    }

    private static @Nullable Long protocolNumber(String name) {
        Integer number = ProtocolNames.protocolNumber(name);
        return number == null ? null : Long.valueOf(number);
    }
}
