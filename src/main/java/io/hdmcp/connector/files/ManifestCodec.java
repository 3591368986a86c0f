package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import io.hdmcp.segment.Segment;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * Converts an {@link ImportedFile} to and from its manifest in the import cache. Only the build that wrote a manifest
 * accepts it.
 */
final class ManifestCodec {
    /**
     * The version and build time, which pom.xml writes into the jar. Every new build invalidates the cache, so changes
     * to the file readers need no version number of their own. The value describes the running code even after an
     * upgrade has replaced the jar on disk.
     */
    private static final String BUILD =
            requireNonNullElse(ManifestCodec.class.getPackage().getImplementationVersion(), "development");

    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .visibility(PropertyAccessor.IS_GETTER, JsonAutoDetect.Visibility.NONE)
            .visibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
            .addModule(new SimpleModule()
                    // Jackson would make every path absolute.
                    .addSerializer(Path.class, ToStringSerializer.instance)
                    .addDeserializer(Path.class, new JsonDeserializer<>() {
                        @Override
                        public Path deserialize(JsonParser json, DeserializationContext context) throws IOException {
                            return Path.of(json.getText());
                        }
                    })
                    .addSerializer(Segment.class, new JsonSerializer<>() {
                        @Override
                        public void serialize(Segment segment, JsonGenerator json, SerializerProvider provider)
                                throws IOException {
                            provider.defaultSerializeValue(segment.summary(), json);
                        }
                    })
                    .addDeserializer(Segment.class, new JsonDeserializer<>() {
                        @Override
                        public Segment deserialize(JsonParser json, DeserializationContext context) throws IOException {
                            return ((SegmentOpener) context.getAttribute(SegmentOpener.class))
                                    .open(context.readValue(json, Segment.Summary.class));
                        }
                    }))
            .build();

    interface SegmentOpener {
        Segment open(Segment.Summary summary);
    }

    private record Manifest(String build, ImportedFile file) {}

    private ManifestCodec() {}

    static byte[] encode(ImportedFile file) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        MAPPER.writeValue(new GZIPOutputStream(bytes), new Manifest(BUILD, file));
        return bytes.toByteArray();
    }

    /** Throws if the manifest is damaged or from another build. */
    static ImportedFile decode(byte[] bytes, SegmentOpener segments) throws IOException {
        try (InputStream json = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
            Manifest manifest = MAPPER.readerFor(Manifest.class)
                    .withAttribute(SegmentOpener.class, segments)
                    .readValue(json.readAllBytes());
            if (!manifest.build().equals(BUILD)) {
                throw new IOException("it is from another build");
            }
            return manifest.file();
        }
    }
}
