/**
 * The commands, and the wiring of the service. {@link io.hdmcp.cli.Main} is the program's entry point, and
 * {@link io.hdmcp.cli.Service} constructs and deploys every part of the service by hand. A command runs on the main
 * thread and may block.
 *
 * <p>{@code logging} configures Logback. {@code loadtest} is the client behind the {@code load} command, and shares no
 * protocol code with the server.
 */
package io.hdmcp.cli;
