package io.hdmcp.upstream;

import io.hdmcp.config.ProxyConfig;
import io.hdmcp.failure.Check;
import io.hdmcp.failure.Failure;
import io.hdmcp.source.Errand;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The doctor's checks of the way to a store, from one request. They stop at the first that fails. */
final class WayChecks {
    /** A Date header has whole seconds, and was a moment on its way. */
    private static final Duration MAX_SKEW_WITHOUT_WARNING = Duration.ofSeconds(5);

    private static final Duration MAX_SKEW_WITHOUT_FAILURE = Duration.ofSeconds(60);

    private final ProxyConfig config;

    private WayChecks(ProxyConfig config) {
        this.config = config;
    }

    static Future<List<Check>> run(Vertx vertx, StoreClient client, Errand context, String pathAndQuery) {
        ProxyConfig config = client.config;
        WayChecks checks = new WayChecks(config);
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
                        unreadable -> Future.succeededFuture(List.of(Check.fail(
                                "credential", Failure.from(unreadable).getMessage()))));
    }

    private List<Check> checksForFailure(Throwable cause) {
        String reason = Failure.quote(StoreClient.rootMessage(cause));
        if (cause instanceof Failure late) {
            return List.of(Check.fail(
                    "reachability",
                    late.getMessage() + " Check its url, " + config.url() + ", and any firewall on the way."));
        }
        if (reason.contains("not an SSL/TLS record")) {
            return List.of(
                    reachable(),
                    Check.fail(
                            "tls",
                            "It does not speak TLS on that port. Start its url with http://, or correct the port."));
        }
        if (StoreClient.isTls(cause)) {
            return List.of(reachable(), Check.fail("tls", "TLS failed: " + reason + ". " + StoreClient.TLS_ADVICE));
        }
        return List.of(Check.fail(
                "reachability",
                config.url() + " cannot be reached: " + reason
                        + ". Check that the Proxy runs, its url (http or https too), and any firewall on the way."));
    }

    private List<Check> checksForResponse(HttpClientResponse reply) {
        return List.of(
                reachable(),
                tls(),
                credential(reply.statusCode()),
                clock(StoreClient.parseDate(reply.getHeader(HttpHeaders.DATE))));
    }

    private Check reachable() {
        return Check.ok("reachability", config.url() + " answers.");
    }

    private Check tls() {
        if (config.url().getScheme().equals("https")) {
            return Check.ok("tls", "Its certificate is trusted and names this host.");
        }
        return config.secretFile() != null && !config.url().getHost().matches("localhost|127(\\.\\d+){3}|\\[::1]")
                ? Check.warn("tls", "Our credential travels unencrypted. Use an https url.")
                : Check.skip("tls", "The url is http.");
    }

    private Check credential(int status) {
        boolean hasCredential = config.secretFile() != null || config.certFile() != null || config.isEmbedded();
        if (status == 401 || status == 403) {
            return Check.fail(
                    "credential",
                    "It answered " + status + ". "
                            + (config.clickHouse() != null
                                    ? "Check user and password_file."
                                    : hasCredential
                                            ? "Check token_file or cert_file, and that the Proxy's policy admits them."
                                            : "Set token_file, or cert_file and key_file."));
        }
        return status / 100 == 2
                ? Check.ok("credential", hasCredential ? "Ours is accepted." : "It asks for none.")
                : Check.skip("credential", "It answered " + status + ".");
    }

    private static Check clock(@Nullable Instant theirs) {
        if (theirs == null) {
            return Check.skip("clock", "It sends no Date header.");
        }
        Duration ahead = Duration.between(Instant.now(), theirs);
        if (ahead.abs().compareTo(MAX_SKEW_WITHOUT_WARNING) <= 0) {
            return Check.ok("clock", "Its clock is within " + MAX_SKEW_WITHOUT_WARNING.toSeconds() + " s of ours.");
        }
        String detail = "Its clock is " + ahead.abs().toSeconds() + " s " + (ahead.isNegative() ? "behind" : "ahead of")
                + " ours, so a window such as last_seconds covers other records than meant. Synchronise both machines with NTP.";
        return ahead.abs().compareTo(MAX_SKEW_WITHOUT_FAILURE) <= 0
                ? Check.warn("clock", detail)
                : Check.fail("clock", detail);
    }
}
