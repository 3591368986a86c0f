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

/** Chooses how a file is read. A new format is one class, and one entry here. */
public final class Formats {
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

    /** {@code columns} are in lower case. */
    public static KnownFormat recognize(Set<String> columns) {
        return KNOWN.stream()
                .filter(format -> format.matches(columns))
                .findFirst()
                .orElseThrow();
    }

    /** A note for every answer, if the file's name says that a collector is still writing it. It cannot be read until it is renamed. */
    public static Optional<String> unfinishedNote(Path file) {
        return NfdumpPrograms.unfinishedNote(file);
    }

    /** Nothing for a file whose records are lines. */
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

    /** Nothing if the file does not yet say. */
    public static Optional<TextFormat> textFormatFor(Path path, List<TextFormat.Line> head, ReadOptions options) {
        if (head.isEmpty()) {
            return Optional.empty();
        }
        if (JsonLinesFormat.matches(head) && !head.get(0).text().startsWith("{\0")) {
            return Optional.of(new JsonLinesFormat());
        }
        String first = head.get(0).text().strip();
        if (first.contains("\0") || first.contains("\uFFFD")) {
            throw new SetupException(
                    LineReader.location(path, head.get(0).number())
                            + ": it is not UTF-8 text, Parquet, a pcap or a file of nfcapd's. If it is text, save it as UTF-8.");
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
