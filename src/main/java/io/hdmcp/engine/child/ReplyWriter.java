package io.hdmcp.engine.child;

import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.model.error.Failure;
import java.io.IOException;
import java.io.ObjectStreamException;
import org.jspecify.annotations.Nullable;

/**
 * Sends the replies to one task. The latest batch of rows is held back, so that a small result takes a single write.
 */
final class ReplyWriter {
    private final MessagePipe pipe;
    private final long id;
    private Message.@Nullable Rows held;

    ReplyWriter(MessagePipe pipe, long id) {
        this.pipe = pipe;
        this.id = id;
    }

    void sendRows(RowBatch batch) {
        if (held != null) {
            send(held);
        }
        held = new Message.Rows(id, batch);
    }

    void finish(@Nullable Object result, @Nullable Throwable failure) {
        if (failure != null) {
            send(new Message.Done(id, null, failure instanceof Failure ? failure : withoutCauses(failure)));
        } else if (held != null) {
            send(held, new Message.Done(id, result, null));
        } else {
            send(new Message.Done(id, result, null));
        }
    }

    /**
     * Keeps only the text and the stack trace, because the service refuses to deserialize the exception classes of
     * libraries.
     */
    private static Throwable withoutCauses(Throwable unexpected) {
        Throwable plain = new IllegalStateException(unexpected.toString());
        plain.setStackTrace(unexpected.getStackTrace());
        return plain;
    }

    private void send(Message... messages) {
        try {
            pipe.send(messages);
        } catch (Failure tooLarge) {
            finish(null, tooLarge);
        } catch (ObjectStreamException | RuntimeException | StackOverflowError failed) {
            // Exiting is safer than skipping the reply: the service notices an exit, but would wait for a reply
            // forever.
            System.err.println("The engine could not send a reply: " + failed);
            Runtime.getRuntime().halt(1);
        } catch (IOException closed) {
            // The service has gone. This process exits as soon as its main thread reads the end of the input.
        }
    }
}
