package io.hdmcp.server.tools;

import io.hdmcp.server.mcp.Prompt;
import java.util.List;

/** The MCP prompts for common investigations. They name no dataset, because every connector has its own datasets. */
final class InvestigationPrompts {
    private static final String COMMON_INSTRUCTIONS = """

            Call describe_hd first, and use its names, with a flow view in place of its dataset where there is one; if the records \
            end before now, take the window from the end of their time range. Say who owns each address, using ip_label, is_private and ip_org. Fetch once with execute_hd_query, and ask the rest with execute_raw_sql_query and the \
            fetch_id. Report only figures that a query returned, with their window, and say what the records cannot show.""";

    static final List<Prompt> ALL = List.of(
            new Prompt(
                    "top_talkers",
                    "Who uses the bandwidth?",
                    "Find who and what moves the most traffic, and whether it is steady or a spike.",
                    List.of(period("15 minutes")),
                    """
                    Find out who used the most bandwidth in the last {period}.
                    1. Rank sources by bytes, with each one's share of the total.
                    2. For the top three, show their main destinations and ports.
                    3. Show their bits per second over time, to tell a steady load from a spike. Where flows have an end_ts, \
                    use spread() and window_by: active.
                    """ + COMMON_INSTRUCTIONS),
            new Prompt(
                    "investigate_host",
                    "Investigate a host",
                    "Build a picture of one address: its peers, services and timeline.",
                    List.of(
                            new Prompt.Argument("address", "An IPv4 or IPv6 address, or a prefix.", null),
                            period("24 hours")),
                    """
                    Investigate {address} over the last {period}.
                    1. Fetch the records where it is the source or the destination. Put that condition in every query, so that \
                    the store filters a long window and the fetch can answer the follow-ups.
                    2. List its peers, with bytes each way, ports, and when each was first and last seen.
                    3. Say which services it offers and which it uses.
                    4. Show its traffic over time, and point out bursts, odd hours and peers that appear late.
                    """ + COMMON_INSTRUCTIONS),
            new Prompt(
                    "hunt_scans",
                    "Hunt for scans",
                    "Find hosts that sweep a network or a range of ports, and who answered them.",
                    List.of(period("1 hour")),
                    """
                    Look for scanning in the last {period}.
                    1. Find sources that reach many hosts on one port, or many ports on one host, with few packets in each flow. \
                    Where there are TCP flags, look for SYN without ACK.
                    2. For each, give the networks and ports probed, and when it began and ended.
                    3. Find the targets that answered, and any later flow between the two that carried real data.
                    """ + COMMON_INSTRUCTIONS),
            new Prompt(
                    "hunt_beacons",
                    "Hunt for beacons and exfiltration",
                    "Find inside hosts that call out at even intervals, or send far more than they receive.",
                    List.of(period("6 hours")),
                    """
                    Look for command-and-control beacons and for exfiltration in the last {period}.
                    1. For each inside source, outside destination and port, take the gaps between flows with lag(). Beacons \
                    jitter and pause, so rank by mad(gap) / median(gap), and likewise by size. Set aside well-known services such as NTP.
                    2. List inside hosts that send an outside address far more than they receive from it, with when and how fast.
                    3. For each suspect destination, say how many other inside hosts talk to it.
                    """ + COMMON_INSTRUCTIONS));

    private InvestigationPrompts() {}

    private static Prompt.Argument period(String defaultValue) {
        return new Prompt.Argument("period", "How far back to look; " + defaultValue + " by default.", defaultValue);
    }
}
