package io.hdmcp.connector.files.column;

import io.hdmcp.model.address.Address;
import io.netty.util.NetUtil;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses the IP addresses in logs, for whose volume {@link Address#parse} is too slow. */
public final class AddressParser {
    private static final Pattern PREFIX = Pattern.compile("([\\p{XDigit}.:]+)/\\d{1,3}");
    private static final Pattern HOST_NAME_OR_MAC =
            Pattern.compile("[\\w.-]{1,250}\\.\\p{Alpha}{2,24}\\.?|\\p{XDigit}{2}([:-]\\p{XDigit}{2}){5}");

    private AddressParser() {}

    /**
     * Returns the address, or null if the text is not one. Leading zeros in an IPv4 address do not mean octal. An
     * address with a zone, such as fe80::1%eth0, returns null, because the zone would be lost.
     */
    public static @Nullable Address parse(String text) {
        // Netty would misread ::192.0.2.9 as the IPv4 address 192.0.2.9.
        if (text.indexOf(':') >= 0 && text.indexOf('.') >= 0) {
            return NetUtil.isValidIpV6Address(text) ? Address.parse(text).orElse(null) : null;
        }
        byte[] bytes =
                text.isEmpty() || text.indexOf('%') >= 0 ? null : NetUtil.createByteArrayFromIpAddressString(text);
        return bytes == null ? null : Address.ofBytes(bytes);
    }

    public static boolean isPrefix(String text) {
        Matcher prefix = PREFIX.matcher(text);
        return prefix.matches() && parse(prefix.group(1)) != null;
    }

    public static boolean isHostNameOrMac(String text) {
        return HOST_NAME_OR_MAC.matcher(text).matches();
    }
}
