package io.hdmcp.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.config.Settings;
import io.hdmcp.model.Json;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Builds the {@code mcpServers} entry with which an MCP client launches this jar with the current settings. A client
 * may start it in any folder and with an empty environment, so paths are absolute and the settings are included.
 */
final class McpClientConfiguration {
    private static final Pattern SETTING = Pattern.compile("HD_MCP_.*|FERMIHDI_DATA_.*");
    private static final Pattern PATH_SETTING = Pattern.compile(".*_(PATH|DIR|FILE)");

    private McpClientConfiguration() {}

    static ObjectNode of(Map<String, String> environment, List<String> dataArguments) {
        ObjectNode configuration = Json.object();
        ObjectNode server = configuration.putObject("mcpServers").putObject("hd");
        server.put(
                "command",
                Path.of(System.getProperty("java.home"), "bin", "java").toString());
        server.putArray("args").add("-jar").add(jar()).add("stdio").addAll(Json.array(dataArguments));
        ObjectNode variables = server.putObject("env");
        new TreeMap<>(environment).forEach((name, value) -> {
            if (SETTING.matcher(name).matches() && !value.isBlank()) {
                variables.put(name, withAbsolutePaths(name, value));
            }
        });
        Path connectorList = Settings.connectorListFile(environment);
        if (Files.exists(connectorList) || dataArguments.isEmpty()) {
            variables.put("PROXY_CONFIG_PATH", absolute(connectorList.toString()));
        }
        return configuration;
    }

    private static String withAbsolutePaths(String name, String value) {
        if (name.equals("HD_MCP_MMDB")) {
            return Arrays.stream(value.split(","))
                    .map(path -> absolute(path.strip()))
                    .collect(joining(","));
        }
        return PATH_SETTING.matcher(name).matches() ? absolute(value.strip()) : value;
    }

    private static String jar() {
        return Path.of(URI.create(Main.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toString()))
                .toString();
    }

    private static String absolute(String path) {
        return Path.of(path).toAbsolutePath().toString();
    }
}
