package io.hdmcp.engine.result;

import java.util.Locale;

/** A file in the spill folder that the engine writes a whole result to. */
public record ExportFile(String path, Format format) implements ResultOutput {
    public enum Format {
        CSV("text/csv; charset=utf-8"),
        JSONL("application/x-ndjson"),
        PARQUET("application/vnd.apache.parquet");

        public final String mediaType;

        Format(String mediaType) {
            this.mediaType = mediaType;
        }

        /** Returns the format's name in tool arguments, which is also its file extension. */
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
