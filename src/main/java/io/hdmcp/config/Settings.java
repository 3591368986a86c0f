package io.hdmcp.config;

import com.sun.management.OperatingSystemMXBean;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.Prefix;
import io.hdmcp.model.error.SetupException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The validated environment variables. docs/reference/settings.md describes each.
 *
 * @param cacheParents the folders in which the import cache may be created, in order of preference
 */
public record Settings(
        Path connectorListFile,
        Http http,
        AccessSettings access,
        DataReturn dataReturn,
        Memory memory,
        List<Path> cacheParents,
        List<Path> mmdbFiles,
        Limits limits,
        Explore explore,
        @Nullable Cluster cluster,
        Operation operation) {
    public record Http(
            InetAddress bind,
            int mcpPort,
            int streamPort,
            Set<String> allowedOrigins,
            Set<String> allowedHosts,
            @Nullable Tls tls) {
        /** Returns the URL at which a client on this machine reaches the given port of the service. */
        public URI url(int port) {
            Address host = Address.of(bind.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : bind);
            return URI.create(
                    (tls == null ? "http://" : "https://") + (host.isIpv4() ? host : "[" + host + "]") + ":" + port);
        }
    }

    /**
     * Data Explore's port, and the URLs at which it reaches the service.
     *
     * @param hasExplicitEndpoints whether the operator set either URL; by default they are this machine's MCP and
     *     stream ports
     * @param publicUrl the URL at which people reach Data Explore, or null if the operator has not set it
     */
    public record Explore(
            int port,
            URI mcp,
            URI stream,
            boolean hasExplicitEndpoints,
            @Nullable URI publicUrl) {}

    /** The file of the key that the replicas share, and the URL at which other replicas reach this one's MCP port. */
    public record Cluster(Path keyFile, URI replicaUrl) {}

    public record Operation(@Nullable Integer metricsPort, boolean logsJson, Duration drainTimeout) {}

    /** The PEM files of the server's certificate and private key. */
    public record Tls(Path certificate, Path key) {}

    /**
     * How HD's Storage Nodes send records back. If {@code host} is null, the address is discovered for each HD Proxy.
     */
    public record DataReturn(@Nullable InetAddress host, int port, Prefix subnet, Duration stallTimeout) {}

    /**
     * The memory and disk budgets. Fetched segments and the engine's spill files go in a private folder inside
     * {@code spillParent}.
     */
    public record Memory(long bytes, Path spillParent, long spillBytes) {}

    public record Limits(int maxQueries, Duration queryTimeout, Duration fetchTtl, int wholeWindowRecords) {}

    /**
     * Selects any free data-return port, for a command that must be able to run beside a server or a copy of itself.
     */
    public static final Map<String, String> FREE_RETURN_PORT = Map.of("FERMIHDI_DATA_RETURN_PORT", "0");

    private static final long MIN_MEMORY_BYTES = 64_000_000;

    public static Settings from(Map<String, String> variables) {
        Environment environment = new Environment(variables);
        Http http = http(environment);
        Path spillParent = Path.of(environment.text("HD_MCP_SPILL_DIR").orElse(System.getProperty("java.io.tmpdir")));
        return new Settings(
                connectorListFile(variables),
                http,
                AccessSettings.from(environment),
                dataReturn(environment),
                new Memory(
                        environment.bytes("HD_MCP_MEMORY", MIN_MEMORY_BYTES, containerMemoryBytes() / 2),
                        spillParent,
                        environment.bytes("HD_MCP_SPILL", 0, 4_000_000_000L)),
                cacheParents(environment, spillParent),
                mmdbFiles(environment),
                new Limits(
                        environment.integer("HD_MCP_MAX_QUERIES", 1, 1_000_000, 2000),
                        environment.duration("HD_MCP_QUERY_TIMEOUT", Duration.ofSeconds(50)),
                        environment.duration("HD_MCP_FETCH_TTL", Duration.ofMinutes(15)),
                        environment.integer("HD_MCP_WHOLE_WINDOW_RECORDS", 0, Integer.MAX_VALUE, 2_000_000)),
                explore(environment, http),
                cluster(environment),
                operation(environment, http));
    }

    private static List<Path> cacheParents(Environment environment, Path spillParent) {
        Optional<String> chosen = environment.text("HD_MCP_CACHE_DIR");
        if (chosen.isPresent()) {
            return List.of(Path.of(chosen.get()));
        }
        Path home = Path.of(environment.text("HOME").orElse(System.getProperty("user.home")));
        Path userCache = environment
                .text("XDG_CACHE_HOME")
                .or(() -> environment.text("LOCALAPPDATA"))
                .map(Path::of)
                .orElse(home.resolve(System.getProperty("os.name").startsWith("Mac") ? "Library/Caches" : ".cache"));
        // A container's user may have no home folder, in which case Java reports it as "?".
        return userCache.isAbsolute() ? List.of(userCache.resolve("hd-mcp"), spillParent) : List.of(spillParent);
    }

    private static List<Path> mmdbFiles(Environment environment) {
        List<Path> files = environment.text("HD_MCP_MMDB").stream()
                .flatMap(list -> Environment.items(list).stream())
                .map(name -> Path.of(name).toAbsolutePath())
                .toList();
        for (Path file : files) {
            if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
                throw new SetupException("HD_MCP_MMDB names " + file
                        + ", which is not a readable file. List .mmdb files, separated by commas.");
            }
        }
        return files;
    }

    private static @Nullable Cluster cluster(Environment environment) {
        Optional<Path> keyFile = environment.text("HD_MCP_CLUSTER_KEY_FILE").map(Path::of);
        // An IPv6 address without brackets is accepted, because a Kubernetes manifest cannot add brackets for IPv6 pods
        // only.
        Optional<URI> url = environment.read(
                "HD_MCP_REPLICA_URL",
                "this replica's own address and MCP port, such as http://10.244.1.7:8082",
                text -> Environment.webUrl(text.replaceFirst("//([\\p{XDigit}:]+:\\p{XDigit}*):(\\d+)", "//[$1]:$2")
                                .replaceFirst("/(mcp)?$", ""))
                        .filter(parsed -> parsed.getRawPath().isEmpty()
                                && parsed.getRawQuery() == null
                                && parsed.toString().length() < 300));
        if (keyFile.isPresent() != url.isPresent()) {
            throw new SetupException(
                    "HD_MCP_CLUSTER_KEY_FILE and HD_MCP_REPLICA_URL go together. Set both, or neither.");
        }
        return keyFile.isPresent() ? new Cluster(keyFile.get(), url.orElseThrow()) : null;
    }

    private static Operation operation(Environment environment, Http http) {
        Integer metricsPort =
                environment.text("HD_MCP_METRICS_PORT").isPresent() ? environment.port("HD_MCP_METRICS_PORT", 0) : null;
        if (metricsPort != null
                && metricsPort != 0
                && (metricsPort == http.mcpPort() || metricsPort == http.streamPort())) {
            throw new SetupException("HD_MCP_METRICS_PORT is " + metricsPort
                    + ", which is already the MCP or stream port. Set another.");
        }
        return new Operation(
                metricsPort,
                environment
                        .matching("HD_MCP_LOG_FORMAT", "text or json", "text|json")
                        .equals(Optional.of("json")),
                environment.duration("HD_MCP_DRAIN_TIMEOUT", Duration.ofMinutes(1)));
    }

    private static Explore explore(Environment environment, Http http) {
        Optional<URI> mcp = environment.url("FERMIHDI_MCP_ENDPOINT");
        Optional<URI> stream = environment.url("FERMIHDI_MCP_STREAM_ENDPOINT");
        return new Explore(
                environment.port("HD_EXPLORE_PORT", 4321),
                mcp.orElseGet(() -> http.url(http.mcpPort())),
                stream.orElseGet(() -> http.url(http.streamPort())),
                mcp.isPresent() || stream.isPresent(),
                environment.url("HD_EXPLORE_URL").orElse(null));
    }

    public static Path connectorListFile(Map<String, String> variables) {
        return Path.of(new Environment(variables).text("PROXY_CONFIG_PATH").orElse("proxies.yaml"));
    }

    /** Returns the variables, with a command's own defaults filled in for those that are unset. */
    public static Map<String, String> withDefaults(Map<String, String> variables, Map<String, String> defaults) {
        Map<String, String> all = new HashMap<>(variables);
        defaults.forEach(
                (name, fallback) -> all.merge(name, fallback, (set, unused) -> set.isBlank() ? fallback : set));
        return all;
    }

    private static Http http(Environment environment) {
        InetAddress bind = environment.address("HD_MCP_BIND").orElse(InetAddress.getLoopbackAddress());
        if (!bind.isLoopbackAddress() && environment.text("HD_MCP_AUTH").isEmpty()) {
            throw new SetupException("HD_MCP_BIND is not a loopback address, so HD_MCP_AUTH must be set."
                    + " With HD_MCP_AUTH=none, everyone who can reach the port can read every dataset.");
        }
        int mcpPort = environment.port("MCP_LISTEN_PORT", 8082);
        int streamPort = environment.port("MCP_STREAM_PORT", 8083);
        if (mcpPort != 0 && mcpPort == streamPort) {
            // Vert.x would share the port between the two servers, and alternate connections between them.
            throw new SetupException("MCP_LISTEN_PORT and MCP_STREAM_PORT are both " + mcpPort + ", but must differ.");
        }
        return new Http(
                bind,
                mcpPort,
                streamPort,
                environment.list(
                        "HD_MCP_ALLOWED_ORIGINS",
                        "origins with no path, such as https://app.example.com, separated by commas",
                        "[a-z][a-z0-9+.-]*://[^/*\\s]+"),
                environment.list(
                        "HD_MCP_ALLOWED_HOSTS",
                        "hosts, such as hd-mcp or hd-mcp:8082, separated by commas",
                        "[^/*\\s]+"),
                tls(environment));
    }

    private static @Nullable Tls tls(Environment environment) {
        Optional<Path> certificate = environment.text("HD_MCP_TLS_CERT_FILE").map(Path::of);
        Optional<Path> key = environment.text("HD_MCP_TLS_KEY_FILE").map(Path::of);
        if (certificate.isPresent() != key.isPresent()) {
            throw new SetupException("HD_MCP_TLS_CERT_FILE and HD_MCP_TLS_KEY_FILE go together. Set both, or neither.");
        }
        return certificate.isPresent() ? new Tls(certificate.get(), key.orElseThrow()) : null;
    }

    private static DataReturn dataReturn(Environment environment) {
        InetAddress host = environment.address("FERMIHDI_DATA_RETURN_HOST").orElse(null);
        if (host != null && host.isAnyLocalAddress()) {
            throw new SetupException("FERMIHDI_DATA_RETURN_HOST is given to Storage Nodes to connect to, so it must be"
                    + " one address of this machine and not the wildcard.");
        }
        return new DataReturn(
                host,
                environment.port("FERMIHDI_DATA_RETURN_PORT", 6987),
                environment
                        .read("FERMIHDI_DATA_PLANE_SUBNET", "a prefix such as 10.150.0.0/24", Prefix::parse)
                        .orElseGet(() -> Prefix.parse("10.150.0.0/24").orElseThrow()),
                environment.duration("HD_MCP_STALL_TIMEOUT", Duration.ofSeconds(10)));
    }

    public static long containerMemoryBytes() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    }
}
