package io.hdmcp.local.demo;

import io.hdmcp.schema.Address;

/** One generated flow. {@code millis} is its place within its second. */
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
