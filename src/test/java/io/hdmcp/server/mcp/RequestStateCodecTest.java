package io.hdmcp.server.mcp;

import static io.hdmcp.testing.TestJson.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.auth.HmacSigner;
import io.hdmcp.model.Json;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RequestStateCodecTest {
    private static final Clock CLOCK = Clock.fixed(Instant.parse("2026-01-01T00:00:00Z"), ZoneOffset.UTC);

    @Test
    void aStateExpiresAndIsItsCallersAlone() {
        HmacSigner signer = new HmacSigner("key");
        ObjectNode params = (ObjectNode) json("{name: 't', inputResponses: {q: 1, other: 2}}");
        params.put(
                "requestState",
                new RequestStateCodec(signer, CLOCK).issue(params, Caller.ANONYMOUS, "q", Json.object()));
        RequestStateCodec soon = new RequestStateCodec(signer, Clock.offset(CLOCK, Duration.ofMinutes(9)));
        RequestStateCodec late = new RequestStateCodec(signer, Clock.offset(CLOCK, Duration.ofMinutes(11)));
        assertThat(soon.repliesIn(params, Caller.ANONYMOUS)).isEqualTo(json("{q: 1}"));
        assertThatThrownBy(() -> late.repliesIn(params, Caller.ANONYMOUS)).hasMessageContaining("expired");
        assertThatThrownBy(() -> soon.repliesIn(params, Caller.named("mallory", Set.of())))
                .hasMessageContaining("not issued");
    }
}
