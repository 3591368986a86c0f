package io.hdmcp.cli;

/** The output format of the {@code doctor} and {@code load} commands. */
enum ReportFormat {
    TEXT,
    JSON
}
