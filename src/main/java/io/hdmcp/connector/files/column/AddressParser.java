package io.hdmcp.connector.files.column;

import io.hdmcp.model.address.Address;
import io.netty.util.NetUtil;
import org.jspecify.annotations.Nullable;

/** Reads the addresses in a log, which has too many for {@link Address#parse}. */
public final class AddressParser {
    private AddressParser() {}

    /** Zeros that pad an IPv4 address do not make it octal. A zone, as in fe80::1%eth0, would be lost, so that is none. */
    public static @Nullable Address parse(String text) {
        byte[] bytes =
                text.isEmpty() || text.indexOf('%') >= 0 ? null : NetUtil.createByteArrayFromIpAddressString(text);
        return bytes == null ? null : Address.ofBytes(bytes);
    }
}
