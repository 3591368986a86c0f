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

/** The doctor's connectivity checks for a connector, derived from one request. They stop at the first that fails. */
final class ConnectivityChecks {
    /** A Date header has whole seconds, and was a moment on its way. */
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
        if (cause instanceof Failure late) {
            return List.of(DoctorCheck.fail(
                    "reachability",
                    late.getMessage() + " Check its url, " + config.url() + ", and any firewall on the way."));
        }
        if (reason.contains("not an SSL/TLS record")) {
            return List.of(
                    reachable(),
                    DoctorCheck.fail(
                            "tls",
                            "It does not speak TLS on that port. Start its url with http://, or correct the port."));
        }
        if (ConnectorHttpClient.isTls(cause)) {
            return List.of(
                    reachable(),
                    DoctorCheck.fail("tls", "TLS failed: " + reason + ". " + ConnectorHttpClient.TLS_ADVICE));
        }
        return List.of(DoctorCheck.fail(
                "reachability",
                config.url() + " cannot be reached: " + reason
                        + ". Check that the Proxy runs, its url (http or https too), and any firewall on the way."));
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
            return DoctorCheck.ok("tls", "Its certificate is trusted and names this host.");
        }
        return config.secretFile() != null && !config.url().getHost().matches("localhost|127(\\.\\d+){3}|\\[::1]")
                ? DoctorCheck.warn("tls", "Our credential travels unencrypted. Use an https url.")
                : DoctorCheck.skip("tls", "The url is http.");
    }

    private DoctorCheck credential(int status) {
        boolean hasCredential = config.secretFile() != null || config.certFile() != null || config.isEmbedded();
        if (status == 401 || status == 403) {
            return DoctorCheck.fail(
                    "credential",
                    "It answered " + status + ". "
                            + (config.clickHouse() != null
                                    ? "Check user and password_file."
                                    : hasCredential
                                            ? "Check token_file or cert_file, and that the Proxy's policy admits them."
                                            : "Set token_file, or cert_file and key_file."));
        }
        return status / 100 == 2
                ? DoctorCheck.ok("credential", hasCredential ? "Ours is accepted." : "It asks for none.")
                : DoctorCheck.skip("credential", "It answered " + status + ".");
    }

    private static DoctorCheck clock(@Nullable Instant theirs) {
        if (theirs == null) {
            return DoctorCheck.skip("clock", "It sends no Date header.");
        }
        Duration ahead = Duration.between(Instant.now(), theirs);
        if (ahead.abs().compareTo(MAX_SKEW_WITHOUT_WARNING) <= 0) {
            return DoctorCheck.ok(
                    "clock", "Its clock is within " + MAX_SKEW_WITHOUT_WARNING.toSeconds() + " s of ours.");
        }
        String detail = "Its clock is " + ahead.abs().toSeconds() + " s " + (ahead.isNegative() ? "behind" : "ahead of")
                + " ours, so a window such as last_seconds covers other records than meant. Synchronise both machines with NTP.";
        return ahead.abs().compareTo(MAX_SKEW_WITHOUT_FAILURE) <= 0
                ? DoctorCheck.warn("clock", detail)
                : DoctorCheck.fail("clock", detail);
    }
}
