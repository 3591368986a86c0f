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
 * Sends and receives {@link Message}s over a process's standard streams. Each is a length and a serialized object. Both
 * ends run the same build, so a class is described by its name alone, which is far quicker to read than its fields.
 */
public final class MessagePipe {
    private static final int BUFFER_BYTES = 64 << 10;
    /** A task's result, such as a rewritten statement, stays in the service's heap while its query runs. */
    private static final int MAX_RESULT_BYTES = 8 << 20;

    private static final ObjectInputFilter KNOWN_CLASSES = ObjectInputFilter.Config.createFilter(
            "io.hdmcp.**;java.lang.*;java.math.*;java.time.*;java.util.**;java.io.File;!*");

    private final DataInputStream in;
    private final DataOutputStream out;

    public MessagePipe(InputStream in, OutputStream out) {
        this.in = new DataInputStream(new BufferedInputStream(in, BUFFER_BYTES));
        this.out = new DataOutputStream(new BufferedOutputStream(out, BUFFER_BYTES));
    }

    /** Any thread may call it, and it blocks. A message that cannot be serialized leaves the pipe as it was. */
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
                    TOO_LARGE, "The SQL is too large once it has been written out for the engine. Simplify it.");
        }
        return bytes.toByteArray();
    }

    /** One thread calls it. It throws once the other process has ended. */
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
