package io.hdmcp.model;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The IANA names of IP protocols and of well-known ports, in lower case. */
public final class ProtocolNames {
    private static final int TCP = 6;
    private static final int UDP = 17;

    /** Protocol names, indexed by protocol number. A dash marks a number that has no name. */
    private static final List<String> PROTOCOLS = words("""
            hopopt icmp igmp ggp ipv4 st tcp cbt egp igp bbn-rcc-mon nvp-ii pup argus emcon xnet chaos udp mux dcn-meas
            hmp prm xns-idp trunk-1 trunk-2 leaf-1 leaf-2 rdp irtp iso-tp4 netblt mfe-nsp merit-inp dccp 3pc idpr xtp ddp idpr-cmtp tp++
            il ipv6 sdrp ipv6-route ipv6-frag idrp rsvp gre dsr bna esp ah i-nlsp swipe narp min-ipv4 tlsp skip ipv6-icmp ipv6-nonxt
            ipv6-opts - cftp - sat-expak kryptolan rvd ippc - sat-mon visa ipcv cpnx cphb wsn pvp br-sat-mon sun-nd wb-mon wb-expak
            iso-ip vmtp secure-vmtp vines iptm nsfnet-igp dgp tcf eigrp ospf sprite-rpc larp mtp ax.25 ipip micp scc-sp etherip encap -
            gmtp ifmp pnni pim aris scps qnx a/n ipcomp snp compaq-peer ipx-in-ip vrrp pgm - l2tp ddx iatp stp srp
            uti smp sm ptp isis fire crtp crudp sscopmce iplt sps pipe sctp fc rsvp-e2e-ignore mobility-header udplite mpls-in-ip manet hip
            shim6 wesp rohc ethernet""");

    /** Other spellings that collectors print. */
    private static final Map<String, Integer> PROTOCOL_ALIASES =
            Map.of("icmp6", 58, "icmpv6", 58, "ospfigp", 89, "ip-in-ip", 4, "ipencap", 4, "carp", 112);

    /**
     * Each line has a protocol's number, and then ports with their names. The protocol 0 stands for both TCP and UDP.
     */
    private static final String SERVICE_TABLE = """
            0 7 echo 9 discard 13 daytime 19 chargen 37 time 49 tacacs 53 domain 88 kerberos 111 sunrpc 135 epmap 389 ldap 427 svrloc
            0 443 https 464 kpasswd 554 rtsp 631 ipp 646 ldp 853 domain-s 1194 openvpn 1812 radius 1813 radius-acct 2049 nfs
            0 3389 ms-wbt-server 3478 stun 4739 ipfix 5060 sip 5061 sips 5355 llmnr 11211 memcache
            6 20 ftp-data 21 ftp 22 ssh 23 telnet 25 smtp 43 whois 70 gopher 79 finger 80 http 102 iso-tsap 110 pop3 113 auth 119 nntp
            6 139 netbios-ssn 143 imap 179 bgp 445 microsoft-ds 465 submissions 502 mbap 512 exec 513 login 514 shell 515 printer
            6 548 afpovertcp 587 submission 636 ldaps 830 netconf-ssh 873 rsync 989 ftps-data 990 ftps 993 imaps 995 pop3s 1080 socks
            6 1433 ms-sql-s 1720 h323hostcall 1723 pptp 1883 mqtt 2375 docker 2376 docker-s 2379 etcd-client 3260 iscsi-target
            6 3268 msft-gc 3269 msft-gc-ssl 3306 mysql 3690 svn 5222 xmpp-client 5269 xmpp-server 5432 postgresql 5671 amqps 5672 amqp
            6 5900 rfb 5985 wsman 5986 wsmans 6000 x11 6379 redis 6514 syslog-tls 6667 ircu 8080 http-alt 8883 secure-mqtt 9418 git
            6 10050 zabbix-agent 20000 dnp 27017 mongodb
            17 67 bootps 68 bootpc 69 tftp 123 ntp 137 netbios-ns 138 netbios-dgm 161 snmp 162 snmptrap 319 ptp-event 320 ptp-general
            17 500 isakmp 514 syslog 520 router 546 dhcpv6-client 547 dhcpv6-server 623 asf-rmcp 1434 ms-sql-m 1701 l2tp 1900 ssdp
            17 1985 hsrp 2123 gtp-control 2152 gtp-user 3544 teredo 3702 ws-discovery 3784 bfd-control 4500 ipsec-nat-t 4789 vxlan
            17 5353 mdns 5683 coap 6081 geneve 6343 sflow 47808 bacnet""";

    private static final Map<Integer, Map<Long, String>> SERVICES = Map.of(TCP, new HashMap<>(), UDP, new HashMap<>());
    private static final Map<String, Long> PORTS = new HashMap<>(Map.of("www", 80L, "imap2", 143L, "snmp-trap", 162L));
    private static final Map<String, Integer> PROTOCOL_NUMBERS = new HashMap<>(PROTOCOL_ALIASES);

    static {
        SERVICE_TABLE.lines().map(ProtocolNames::words).forEach(ProtocolNames::addServices);
        IntStream.range(0, PROTOCOLS.size()).forEach(number -> PROTOCOL_NUMBERS.put(PROTOCOLS.get(number), number));
        PROTOCOL_NUMBERS.remove("-");
    }

    private ProtocolNames() {}

    private static List<String> words(String text) {
        return List.of(text.split("\\s+"));
    }

    private static void addServices(List<String> line) {
        int protocol = Integer.parseInt(line.get(0));
        for (int i = 1; i < line.size(); i += 2) {
            long port = Long.parseLong(line.get(i));
            String name = line.get(i + 1);
            PORTS.put(name, port);
            SERVICES.forEach((each, names) -> {
                if (protocol == 0 || protocol == each) {
                    names.put(port, name);
                }
            });
        }
    }

    public static @Nullable String protocolName(long number) {
        return number < 0
                        || number >= PROTOCOLS.size()
                        || PROTOCOLS.get((int) number).equals("-")
                ? null
                : PROTOCOLS.get((int) number);
    }

    /**
     * Returns the number for a protocol name in any letter case or for a string of digits, or null if it is unknown.
     */
    public static @Nullable Integer protocolNumber(String name) {
        Integer known = PROTOCOL_NUMBERS.get(name.toLowerCase(Locale.ROOT));
        return known == null && name.matches("\\d{1,3}") ? Integer.valueOf(name) : known;
    }

    public static @Nullable String serviceName(long port, long protocol) {
        return protocol == (int) protocol
                ? SERVICES.getOrDefault((int) protocol, Map.of()).get(port)
                : null;
    }

    public static @Nullable Long servicePort(String name) {
        return PORTS.get(name.toLowerCase(Locale.ROOT));
    }
}
