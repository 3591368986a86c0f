package io.hdmcp.cli;

/** For people, or for programs. */
enum ReportFormat {
    TEXT,
    JSON
}
