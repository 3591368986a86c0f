package io.hdmcp.localhd.demo;

import io.hdmcp.model.address.Address;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Generates the traffic of a small office, second by second. A second's flows depend only on the seed and that second,
 * so any window can be reproduced without being stored. External hosts are in the documentation ranges.
 */
final class TrafficGenerator {
    private static final long SEED = 0x68642d6d6370L;
    private static final int HOUR = 3600;
    private static final int DAY = 24 * HOUR;

    private static final int ICMP = 1;
    private static final int TCP = 6;
    private static final int UDP = 17;
    private static final int SYN = 0x02;
    private static final int PSH_ACK = 0x18;
    private static final int WHOLE_CONNECTION = 0x1b;

    private static final Address SCANNER = ipv4(198, 51, 100, 7);
    private static final int PROBES_PER_SECOND = 8;
    private static final Address BEACONING_HOST = ipv4(10, 0, 1, 77);
    private static final Address COMMAND_SERVER = ipv4(192, 0, 2, 44);
    private static final Address EXFILTRATING_HOST = ipv4(10, 0, 2, 15);
    private static final Address EXFILTRATION_TARGET = ipv4(203, 0, 113, 9);

    private TrafficGenerator() {}

    /** Returns the number of {@link #flows} in a second, without generating them. */
    static int count(long second) {
        return 2 * conversationCount(second)
                + scanProbeCount(second)
                + (hasBeacon(second) ? 1 : 0)
                + (hasExfiltration(second) ? 1 : 0);
    }

    static List<Flow> flows(long second) {
        SplittableRandom random = new SplittableRandom(SEED ^ second).split();
        List<Flow> flows = new ArrayList<>();
        for (int i = conversationCount(second); i > 0; i--) {
            addConversation(flows, random);
        }
        for (int i = 0; i < scanProbeCount(second); i++) {
            int target = Math.floorMod(second, HOUR) % 120 * PROBES_PER_SECOND + i;
            flows.add(new Flow(
                    i * 100, SCANNER, ipv4(10, 0, 1 + target / 240, 1 + target % 240), 40_000, 22, TCP, SYN, 1, 44));
        }
        if (hasBeacon(second)) {
            flows.add(new Flow(
                    random.nextInt(200),
                    BEACONING_HOST,
                    COMMAND_SERVER,
                    clientPort(random),
                    8443,
                    TCP,
                    WHOLE_CONNECTION,
                    6,
                    412));
        }
        if (hasExfiltration(second)) {
            long bytes = random.nextLong(45_000_000, 55_000_000);
            flows.add(new Flow(
                    0, EXFILTRATING_HOST, EXFILTRATION_TARGET, 50_112, 443, TCP, PSH_ACK, (int) (bytes / 1400), bytes));
        }
        return flows;
    }

    /** Follows a daily cycle that is quietest at 02:00 UTC and busiest at 14:00. */
    private static int conversationCount(long second) {
        double daylight = -StrictMath.cos(2 * Math.PI * Math.floorMod(second - 2L * HOUR, DAY) / DAY);
        return (int) (7 + 4 * daylight) + new SplittableRandom(SEED + second).nextInt(4);
    }

    /** Simulates an SSH scan of four subnets, which starts at ten past each hour and lasts two minutes. */
    private static int scanProbeCount(long second) {
        return Math.floorMod(second - 600, HOUR) < 120 ? PROBES_PER_SECOND : 0;
    }

    /** Simulates a host that contacts a command server once a minute. */
    private static boolean hasBeacon(long second) {
        return Math.floorMod(second, 60) == 17;
    }

    /** Simulates an upload of about 6 GB, which starts at 02:00 UTC each day and lasts twenty minutes. */
    private static boolean hasExfiltration(long second) {
        return Math.floorMod(second - 2L * HOUR, DAY) < 1200 && second % 10 == 0;
    }

    /** Adds two flows: a request and its reply. */
    private static void addConversation(List<Flow> flows, SplittableRandom random) {
        boolean overIpv6 = random.nextInt(5) == 0;
        Address client = internalHost(overIpv6, 1 + random.nextInt(3), 10 + skewedIndex(random, 70));
        Service service = Service.pick(random);
        Address server = service.server(overIpv6, random);
        // ICMPv6 has its own protocol number, 58.
        int protocol = service.protocol == ICMP && overIpv6 ? 58 : service.protocol;
        int port = service.protocol == ICMP ? 0 : clientPort(random);
        int flags = protocol == TCP ? WHOLE_CONNECTION : 0;
        int millis = random.nextInt(950);
        long sent = size(random, service.requestBytes);
        long received = size(random, service.replyBytes);
        flows.add(new Flow(millis, client, server, port, service.port, protocol, flags, packets(sent, protocol), sent));
        flows.add(new Flow(
                millis + random.nextInt(1, 50),
                server,
                client,
                service.port,
                port,
                protocol,
                flags,
                packets(received, protocol),
                received));
    }

    private enum Service {
        HTTPS(58, TCP, 443, 2500, 30_000),
        DNS(22, UDP, 53, 70, 140),
        QUIC(9, UDP, 443, 3000, 45_000),
        HTTP(3, TCP, 80, 900, 9000),
        SMB(4, TCP, 445, 6000, 80_000),
        SSH(1, TCP, 22, 5000, 12_000),
        NTP(2, UDP, 123, 76, 76),
        PING(1, ICMP, 0, 84, 84);

        final int percent;
        final int protocol;
        final int port;
        final int requestBytes;
        final int replyBytes;

        Service(int percent, int protocol, int port, int requestBytes, int replyBytes) {
            this.percent = percent;
            this.protocol = protocol;
            this.port = port;
            this.requestBytes = requestBytes;
            this.replyBytes = replyBytes;
        }

        static Service pick(SplittableRandom random) {
            int roll = random.nextInt(100);
            for (Service service : values()) {
                roll -= service.percent;
                if (roll < 0) {
                    return service;
                }
            }
            return HTTPS;
        }

        Address server(boolean overIpv6, SplittableRandom random) {
            return switch (this) {
                case DNS, NTP -> internalHost(overIpv6, 0, 53);
                case SMB, SSH, PING -> internalHost(overIpv6, 0, 20 + random.nextInt(4));
                case HTTPS, QUIC, HTTP -> externalHost(overIpv6, skewedIndex(random, 300));
            };
        }
    }

    private static Address internalHost(boolean overIpv6, int subnet, int number) {
        return overIpv6 ? new Address(0x2001_0db8_0010_0000L + subnet, number) : ipv4(10, 0, subnet, number);
    }

    private static Address externalHost(boolean overIpv6, int rank) {
        if (overIpv6) {
            return new Address(0x2001_0db8_f000_0000L + rank % 12, 1L + rank);
        }
        int last = 100 + rank / 3;
        return switch (rank % 3) {
            case 0 -> ipv4(203, 0, 113, last);
            case 1 -> ipv4(198, 51, 100, last);
            default -> ipv4(192, 0, 2, last);
        };
    }

    private static Address ipv4(int a, int b, int c, int d) {
        return Address.ofIpv4(a << 24 | b << 16 | c << 8 | d);
    }

    /** Returns a random index below {@code count}, strongly biased towards low values. */
    private static int skewedIndex(SplittableRandom random, int count) {
        double draw = random.nextDouble();
        return (int) (draw * draw * draw * count);
    }

    private static int clientPort(SplittableRandom random) {
        return random.nextInt(49_152, 65_536);
    }

    /** Returns a random size in bytes. Single datagrams vary little, and larger transfers have a long tail. */
    private static long size(SplittableRandom random, int typical) {
        return typical < 200
                ? typical + random.nextInt(24)
                : 200 + (long) (typical * StrictMath.exp(1.3 * random.nextGaussian()));
    }

    private static int packets(long bytes, int protocol) {
        return (int) (bytes / 1300) + (protocol == TCP ? 4 : 1);
    }
}
