package io.hdmcp.localhd.demo;

import io.hdmcp.model.address.Address;

/** One generated flow. {@code millis} is the offset of its start within the second. */
record Flow(
        int millis,
        Address src,
        Address dst,
        int srcPort,
        int dstPort,
        int protocol,
        int tcpFlags,
        int packets,
        long bytes) {}
