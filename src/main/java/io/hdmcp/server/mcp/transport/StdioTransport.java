package io.hdmcp.server.mcp.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.model.Json;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.server.mcp.JsonRpc;
import io.hdmcp.server.mcp.JsonRpcError;
import io.hdmcp.server.mcp.McpDispatcher;
import io.hdmcp.server.mcp.McpSession;
import io.hdmcp.server.mcp.TransportContext;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.vertx.core.Context;
import io.vertx.core.Future;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;

/** The stdio transport: one session over a pair of pipes, with one message on each line. */
public final class StdioTransport {
    /** Reading of requests pauses while the client has more than this many bytes of output left to read. */
    private static final long MAX_UNSENT_BYTES = 4 << 20;

    private final Context context;
    private final McpDispatcher dispatcher;
    private final McpSession session;
    private final OutputStream out;
    private final ExecutorService writer = Executors.newSingleThreadExecutor(new DefaultThreadFactory("stdout", true));
    private final AtomicLong unsentBytes = new AtomicLong();
    /** The phaser has one party for each message that is still being handled, and one for the input until it ends. */
    private final Phaser unfinished = new Phaser(1);

    public StdioTransport(Context context, McpDispatcher dispatcher, Caller caller, OutputStream out) {
        this.context = context;
        this.dispatcher = dispatcher;
        this.session = new McpSession(caller);
        this.out = out;
    }

    /**
     * Blocks until the input ends. Reading continues while calls run, so that cancellations and replies to elicitations
     * can arrive.
     */
    public void serve(InputStream input, Runnable afterEachMessage) throws IOException {
        context.runOnContext(now -> dispatcher.subscribers.add(session, this::send, session.lifetime));
        InputStream in = new BufferedInputStream(input);
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        for (int next = 0; next != -1; ) {
            next = in.read();
            if (next != '\n' && next != -1) {
                if (line.size() <= JsonRpc.MAX_BYTES) {
                    line.write(next);
                }
                continue;
            }
            if (!line.toString(UTF_8).isBlank()) {
                dispatchOnEventLoop(line.toByteArray());
                afterEachMessage.run();
            }
            line.reset();
        }
        context.runOnContext(now -> session.endInput());
        unfinished.arriveAndDeregister();
    }

    /** Blocks until every response is written, and returns false on timeout. Call this after the input has ended. */
    public boolean awaitResponses(Duration timeout) throws InterruptedException {
        try {
            unfinished.awaitAdvanceInterruptibly(0, timeout.toMillis(), TimeUnit.MILLISECONDS);
            return true;
        } catch (TimeoutException stillRunning) {
            return false;
        }
    }

    private void dispatchOnEventLoop(byte[] line) {
        CompletableFuture<Void> dispatched = new CompletableFuture<>();
        unfinished.register();
        context.runOnContext(now -> {
            receive(line).onComplete(ended -> writer.execute(unfinished::arriveAndDeregister));
            dispatched.complete(null);
        });
        dispatched.join();
        if (unsentBytes.get() > MAX_UNSENT_BYTES || unfinished.getUnarrivedParties() > 10_000) {
            CompletableFuture.runAsync(() -> {}, writer).join();
        }
    }

    private Future<?> receive(byte[] line) {
        JsonNode body = MissingNode.getInstance();
        try {
            if (line.length > JsonRpc.MAX_BYTES) {
                throw JsonRpc.tooLarge();
            }
            body = JsonRpc.parse(line);
            return dispatcher
                    .dispatch(body, new TransportContext(session, this::send, new Cancellation(), null))
                    .onSuccess(answer -> answer.ifPresent(this::send));
        } catch (RuntimeException refused) {
            send(JsonRpcError.from(refused).response(body.path("id")));
            return Future.succeededFuture();
        }
    }

    private void send(JsonNode message) {
        byte[] bytes = Json.bytes(message);
        unsentBytes.addAndGet(bytes.length);
        writer.execute(() -> {
            try {
                out.write(bytes);
                out.write('\n');
                out.flush();
            } catch (IOException hostHasGone) {
                context.runOnContext(now -> session.end());
            }
            unsentBytes.addAndGet(-bytes.length);
        });
    }
}
