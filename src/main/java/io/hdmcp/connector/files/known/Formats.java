package io.hdmcp.connector.files.known;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.format.AddressListFormat;
import io.hdmcp.connector.files.format.Converter;
import io.hdmcp.connector.files.format.DelimitedFormat;
import io.hdmcp.connector.files.format.DomainListFormat;
import io.hdmcp.connector.files.format.InputFile;
import io.hdmcp.connector.files.format.JsonDocument;
import io.hdmcp.connector.files.format.JsonLinesFormat;
import io.hdmcp.connector.files.format.KeyValueFormat;
import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.connector.files.format.TextFormat;
import io.hdmcp.model.error.SetupException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Detects a file's syntax from its content, and its {@link KnownFormat} from its column names. For a file that is not
 * Parquet, {@link #converterFor} is tried first, and then {@link #textFormatFor}. The package documentation lists the
 * steps for adding a format.
 */
public final class Formats {
    /**
     * Every known format. The first match wins, so a format must precede any broader one that also matches its columns.
     * {@link KnownFormat#NONE} matches everything, and must be last.
     */
    private static final List<KnownFormat> KNOWN = Stream.concat(
                    Zeek.LOGS.stream(),
                    Stream.of(
                            new Suricata(),
                            new Nfdump(),
                            new Argus(),
                            new Goflow2(),
                            new Pmacct(),
                            new AwsFlowLogs(),
                            new AzureFlowLogs(),
                            new GcpFlowLogs(),
                            new Wireshark(),
                            new Tshark(),
                            new CicFlowMeter(),
                            new FortiGate(),
                            new Cef(),
                            new SpamhausJson(),
                            KnownFormat.NONE))
            .toList();

    private Formats() {}

    /** Returns the first format that matches these lower-case column names, or {@link KnownFormat#NONE}. */
    public static KnownFormat recognize(Set<String> columns) {
        return KNOWN.stream()
                .filter(format -> format.matches(columns))
                .findFirst()
                .orElseThrow();
    }

    /**
     * Returns a note for every query result if the file's name shows that a collector is still writing it. Such a file
     * is not read until the collector renames it.
     */
    public static Optional<String> unfinishedNote(Path file) {
        return NfdumpPrograms.unfinishedNote(file);
    }

    /**
     * Returns the converter for a file that must be read whole, or empty if the file's records are lines. Products'
     * JSON documents are tested before the generic {@link JsonDocument}, which would also match them.
     */
    public static Optional<Converter> converterFor(InputFile file) throws IOException {
        if (NfdumpPrograms.canRead(file)) {
            return Optional.of(new NfdumpPrograms());
        }
        String head = file.head();
        if (AzureFlowLogs.isAzureJson(head)) {
            return Optional.of(new AzureFlowLogs.Tuples());
        }
        if (Tshark.isTsharkJson(head)) {
            return Optional.of(new Tshark.JsonPackets());
        }
        return JsonDocument.matches(file) ? Optional.of(new JsonDocument()) : Optional.empty();
    }

    /**
     * Returns the syntax of a text file, or empty if too little of the file has been written to tell. The first match
     * wins. Delimited text is the fallback, and throws if the file has no clear header.
     *
     * @param head the file's first lines that are not blank
     */
    public static Optional<TextFormat> textFormatFor(Path path, List<TextFormat.Line> head, ReadOptions options) {
        if (head.isEmpty()) {
            return Optional.empty();
        }
        if (JsonLinesFormat.matches(head) && !head.get(0).text().startsWith("{\0")) {
            return Optional.of(new JsonLinesFormat());
        }
        String first = head.get(0).text().strip();
        if (first.contains("\0") || first.contains("\uFFFD")) {
            throw new SetupException(LineReader.location(path, head.get(0).number())
                    + ": it is not UTF-8 text, Parquet, a pcap or an nfcapd file. If it is text, save it as UTF-8.");
        }
        if (ZeekTsv.isHeader(first)) {
            return ZeekTsv.of(path, head);
        }
        if (options.headerLine() == null) {
            if (Cef.Lines.matches(head)) {
                return Optional.of(new Cef.Lines());
            }
            if (KeyValueFormat.matches(head)) {
                return Optional.of(new KeyValueFormat());
            }
            if (AddressListFormat.matches(head)
                    || (ReadOptions.NO_TIME_COLUMN.equals(options.timeColumn())
                            && AddressListFormat.hasOnlyComments(head))) {
                return Optional.of(new AddressListFormat());
            }
            if (DomainListFormat.matches(head)) {
                return Optional.of(new DomainListFormat());
            }
        }
        return Optional.of(DelimitedFormat.of(path, head, options.headerLine()));
    }
}
