package io.hdmcp.auth;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hdmcp.testing.TokenIssuer;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(VertxExtension.class)
class JwksCacheTest {
    @AutoClose
    private final TokenIssuer issuer = new TokenIssuer();

    JwksCacheTest() throws Exception {}

    @Test
    void aWithdrawnKeyStopsWithinMinutesAndAnOutageIsToleratedForAnHour(Vertx vertx) throws Exception {
        AtomicLong minutes = new AtomicLong();
        JwksCache keys = new JwksCache(vertx, issuer.keysUrl(), () -> TimeUnit.MINUTES.toNanos(minutes.get()));
        String token = issuer.token("");
        keys.verify(token, "RS256").await();
        issuer.published = null;
        minutes.set(59);
        keys.verify(token, "RS256").await();
        minutes.set(61);
        assertThatThrownBy(() -> keys.verify(token, "RS256").await()).hasMessageContaining("cannot be fetched");
        issuer.published = List.of("one");
        keys.verify(token, "RS256").await();
        issuer.published = List.of("two");
        minutes.set(67);
        assertThatThrownBy(() -> keys.verify(token, "RS256").await()).hasMessageContaining("signature");
    }
}
