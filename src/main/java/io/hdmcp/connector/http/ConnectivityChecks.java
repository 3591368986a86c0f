package io.hdmcp.connector.http;

import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.connector.DoctorCheck;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.model.error.Failure;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The doctor's connectivity checks for a connector, all derived from one request. If the request gets no response, the
 * checks after the failed one are omitted.
 */
final class ConnectivityChecks {
    /** Allows for the Date header's resolution of one second, and for its time in transit. */
    private static final Duration MAX_SKEW_WITHOUT_WARNING = Duration.ofSeconds(5);

    private static final Duration MAX_SKEW_WITHOUT_FAILURE = Duration.ofSeconds(60);

    private final ConnectorConfig config;

    private ConnectivityChecks(ConnectorConfig config) {
        this.config = config;
    }

    static Future<List<DoctorCheck>> run(
            Vertx vertx, ConnectorHttpClient client, FetchContext context, String pathAndQuery) {
        ConnectorConfig config = client.config;
        ConnectivityChecks checks = new ConnectivityChecks(config);
        return vertx.executeBlocking(() -> Credentials.read(config, context.caller()), false)
                .compose(
                        credentials -> client.request(
                                        context,
                                        HttpMethod.GET,
                                        pathAndQuery,
                                        (request, credentialsUsed) -> request.send()
                                                .compose(response ->
                                                        response.end().map(response)))
                                .map(checks::checksForResponse)
                                .otherwise(checks::checksForFailure),
                        unreadable -> Future.succeededFuture(List.of(DoctorCheck.fail(
                                "credential", Failure.from(unreadable).getMessage()))));
    }

    private List<DoctorCheck> checksForFailure(Throwable cause) {
        String reason = Failure.quote(ConnectorHttpClient.rootMessage(cause));
        if (cause instanceof Failure timeout) {
            return List.of(DoctorCheck.fail(
                    "reachability",
                    timeout.getMessage() + " Check its url, " + config.url() + ", and any firewall in between."));
        }
        if (reason.contains("not an SSL/TLS record")) {
            return List.of(
                    reachable(),
                    DoctorCheck.fail(
                            "tls",
                            "The server does not use TLS on that port. Start its url with http://, or correct the port."));
        }
        if (ConnectorHttpClient.isTls(cause)) {
            return List.of(
                    reachable(),
                    DoctorCheck.fail("tls", "TLS failed: " + reason + ". " + ConnectorHttpClient.TLS_ADVICE));
        }
        return List.of(
                DoctorCheck.fail(
                        "reachability",
                        config.url() + " cannot be reached: " + reason
                                + ". Check that the server is running, that its url is right (including http or https), and that no firewall blocks it."));
    }

    private List<DoctorCheck> checksForResponse(HttpClientResponse reply) {
        return List.of(
                reachable(),
                tls(),
                credential(reply.statusCode()),
                clock(ConnectorHttpClient.parseDate(reply.getHeader(HttpHeaders.DATE))));
    }

    private DoctorCheck reachable() {
        return DoctorCheck.ok("reachability", config.url() + " answers.");
    }

    private DoctorCheck tls() {
        if (config.url().getScheme().equals("https")) {
            return DoctorCheck.ok("tls", "The server's certificate is trusted and matches the host in the url.");
        }
        return config.secretFile() != null && !config.url().getHost().matches("localhost|127(\\.\\d+){3}|\\[::1]")
                ? DoctorCheck.warn("tls", "hd-mcp's credential is sent unencrypted. Use an https url.")
                : DoctorCheck.skip("tls", "The url is http.");
    }

    private DoctorCheck credential(int status) {
        boolean hasCredential = config.secretFile() != null || config.certFile() != null || config.isEmbedded();
        if (status == 401 || status == 403) {
            return DoctorCheck.fail(
                    "credential",
                    "The server answered " + status + ". "
                            + (config.clickHouse() != null
                                    ? "Check user and password_file."
                                    : hasCredential
                                            ? "Check token_file or cert_file, and that the Proxy's policy allows that credential."
                                            : "Set token_file, or cert_file and key_file."));
        }
        return status / 100 == 2
                ? DoctorCheck.ok(
                        "credential",
                        hasCredential
                                ? "The server accepts hd-mcp's credential."
                                : "The server requires no credential.")
                : DoctorCheck.skip("credential", "The server answered " + status + ".");
    }

    private static DoctorCheck clock(@Nullable Instant serverTime) {
        if (serverTime == null) {
            return DoctorCheck.skip("clock", "The server sends no Date header.");
        }
        Duration ahead = Duration.between(Instant.now(), serverTime);
        if (ahead.abs().compareTo(MAX_SKEW_WITHOUT_WARNING) <= 0) {
            return DoctorCheck.ok(
                    "clock",
                    "The server's clock is within " + MAX_SKEW_WITHOUT_WARNING.toSeconds() + " s of the local clock.");
        }
        String detail = "The server's clock is " + ahead.abs().toSeconds() + " s "
                + (ahead.isNegative() ? "behind" : "ahead of")
                + " the local clock, so a window such as last_seconds covers the wrong records. Synchronise both machines with NTP.";
        return ahead.abs().compareTo(MAX_SKEW_WITHOUT_FAILURE) <= 0
                ? DoctorCheck.warn("clock", detail)
                : DoctorCheck.fail("clock", detail);
    }
}
