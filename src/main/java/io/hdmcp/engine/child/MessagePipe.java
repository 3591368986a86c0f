package io.hdmcp.engine.child;

import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import io.hdmcp.model.error.Failure;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * Sends and receives {@link Message}s over a process's standard streams. Each message is a length followed by a
 * serialized object. Both ends run the same build, so a class descriptor is just the class name, which is much faster
 * to read than the usual list of fields.
 */
public final class MessagePipe {
    private static final int BUFFER_BYTES = 64 << 10;
    /**
     * Limits a task's result, such as a rewritten statement, because it stays in the service's heap during the query.
     */
    private static final int MAX_RESULT_BYTES = 8 << 20;

    private static final ObjectInputFilter KNOWN_CLASSES = ObjectInputFilter.Config.createFilter(
            "io.hdmcp.**;java.lang.*;java.math.*;java.time.*;java.util.**;java.io.File;!*");

    private final DataInputStream in;
    private final DataOutputStream out;

    public MessagePipe(InputStream in, OutputStream out) {
        this.in = new DataInputStream(new BufferedInputStream(in, BUFFER_BYTES));
        this.out = new DataOutputStream(new BufferedOutputStream(out, BUFFER_BYTES));
    }

    /** Sends the messages, or none of them if one cannot be serialized. Blocks, and is thread-safe. */
    public void send(Message... messages) throws IOException {
        List<byte[]> frames = new ArrayList<>();
        for (Message message : messages) {
            frames.add(serialize(message));
        }
        synchronized (out) {
            for (byte[] frame : frames) {
                out.writeInt(frame.length);
                out.write(frame);
            }
            out.flush();
        }
    }

    private static byte[] serialize(Message message) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream objects = new ObjectOutputStream(bytes) {
            @Override
            protected void writeClassDescriptor(ObjectStreamClass descriptor) throws IOException {
                writeUTF(descriptor.getName());
            }
        }) {
            objects.writeObject(message);
        }
        if (message instanceof Message.Done && bytes.size() > MAX_RESULT_BYTES) {
            throw new Failure(
                    TOO_LARGE, "The SQL is too large after it has been expanded for the engine. Simplify it.");
        }
        return bytes.toByteArray();
    }

    /**
     * Blocks until the next message arrives, and throws once the other process has ended. Only one thread may call it.
     */
    public Message receive() throws IOException {
        int length = in.readInt();
        if (length < 0) {
            throw new IOException("the output is not a message");
        }
        try (ObjectInputStream objects = new ObjectInputStream(new ByteArrayInputStream(in.readNBytes(length))) {
            @Override
            protected ObjectStreamClass readClassDescriptor() throws IOException, ClassNotFoundException {
                return ObjectStreamClass.lookupAny(Class.forName(readUTF(), false, Message.class.getClassLoader()));
            }

            @Override
            protected Class<?> resolveClass(ObjectStreamClass descriptor) {
                return descriptor.forClass();
            }
        }) {
            objects.setObjectInputFilter(KNOWN_CLASSES);
            return (Message) objects.readObject();
        } catch (ClassNotFoundException unknown) {
            throw new IOException(unknown);
        }
    }
}
