package io.hdmcp.connector.hd;

import static io.hdmcp.model.error.ErrorCode.UPSTREAM;

import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.config.Settings;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.error.Failure;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.Optional;

/** Finds the local address to which a Proxy's Storage Nodes should send records. */
final class ReturnAddress {
    /** The port does not matter: connecting a datagram socket only consults the routing table, and sends nothing. */
    private static final int ANY_PORT = 9;

    private ReturnAddress() {}

    /** Returns the address to use. This method blocks, because it may resolve a host name. */
    static InetAddress discover(ConnectorConfig proxy, Settings.DataReturn settings) {
        if (proxy.isEmbedded()) {
            return InetAddress.getLoopbackAddress();
        }
        InetAddress configured = settings.host();
        if (configured != null) {
            return configured;
        }
        try {
            Optional<InetAddress> onDataPlane = NetworkInterface.networkInterfaces()
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(address -> settings.subnet().contains(Address.of(address)))
                    .findFirst();
            return onDataPlane.isPresent()
                    ? onDataPlane.get()
                    : routeTo(proxy.url().getHost());
        } catch (IOException | UncheckedIOException unroutable) {
            throw new Failure(
                    UPSTREAM,
                    "Cannot determine which local address has a route to Proxy '" + proxy.name() + "' ("
                            + unroutable.getMessage() + "). Have the operator set FERMIHDI_DATA_RETURN_HOST.");
        }
    }

    private static InetAddress routeTo(String host) throws IOException {
        try (DatagramSocket probe = new DatagramSocket()) {
            probe.connect(new InetSocketAddress(InetAddress.getAllByName(host)[0], ANY_PORT));
            return probe.getLocalAddress();
        }
    }
}
