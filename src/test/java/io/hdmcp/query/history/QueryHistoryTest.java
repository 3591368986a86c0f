package io.hdmcp.query.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hdmcp.auth.Caller;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.runtime.Crypto;
import io.hdmcp.testing.ManualTimers;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class QueryHistoryTest {
    private final ManualTimers timers = new ManualTimers();

    @Test
    void theHistoryIsBoundedAndAFloodPushesOutOnlyItsOwn() {
        QueryHistory history = new QueryHistory();
        Caller quiet = Caller.ANONYMOUS.withSession("quiet");
        Caller flood = Caller.ANONYMOUS.withSession("flood");
        String early = ended(history, quiet, LoggedQuery.Kind.FETCH);
        String result = ended(history, flood, LoggedQuery.Kind.BACKGROUND);
        String first = ended(history, flood, LoggedQuery.Kind.FETCH);
        IntStream.range(0, QueryHistory.MAX_ENDED).forEach(i -> ended(history, flood, LoggedQuery.Kind.FETCH));

        assertThat(history.list(quiet).findValuesAsText("query_id")).containsExactly(early);
        assertThat(history.list(flood).get("queries")).hasSize(50);
        assertThat(history.find(result, flood).id).isEqualTo(result);
        timers.advance(Duration.ofSeconds(1));
        history.dropResultsEndedBefore(timers.nanoTime());
        assertThatThrownBy(() -> history.find(result, flood)).hasMessageContaining("no such query");
        assertThatThrownBy(() -> history.find(first, flood)).hasMessageContaining("no such query");
        assertThatThrownBy(() ->
                        history.find(early, Caller.named("mallory", Set.of()).withSession("quiet")))
                .hasMessageContaining("no such query");
    }

    private String ended(QueryHistory history, Caller caller, LoggedQuery.Kind kind) {
        RunningQuery running = new RunningQuery(
                timers,
                Crypto.randomHex(),
                caller,
                1,
                new RunningQuery.Deadline(Duration.ofSeconds(1), "", false),
                Clock.systemUTC(),
                progress -> {});
        history.end(history.begin(running, kind, new CallerSql("SELECT 1", null, Map.of())), null, null);
        return running.id;
    }
}
