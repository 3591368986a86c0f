package io.hdmcp.connector.files.known;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.hdmcp.connector.files.column.DeclaredType;
import io.hdmcp.connector.files.format.Converter;
import io.hdmcp.connector.files.format.DamagedFileException;
import io.hdmcp.connector.files.format.DelimitedFormat;
import io.hdmcp.connector.files.format.InputFile;
import io.hdmcp.connector.files.format.RecordBuffer;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.segment.PrivateFiles;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Reads nfcapd and sfcapd files by running nfdump. A packet capture is first converted to flows by running nfpcapd. */
final class NfdumpPrograms implements Converter {
    /**
     * The tags of the custom output format that nfdump is run with. Its built-in CSV has the same column names, but
     * differs between versions and drops milliseconds.
     */
    private static final List<String> TAGS = List.of(
            "ts", "te", "td", "sa", "da", "sp", "dp", "pr", "flg", "stos", "ipkt", "ibyt", "opkt", "obyt", "in", "out",
            "sas", "das", "smk", "dmk", "dir", "nh", "svln", "dvln", "ra", "tr");
    /**
     * The tags that hold times, which are printed in UTC. The Unix time tags are not used, because nfdump 1.7.1 gets
     * the milliseconds of %ter wrong.
     */
    private static final Set<String> TIME_TAGS = Set.of("ts", "te", "tr");

    private static final String[] NFCAPD = {"0ca50100", "0ca50200"};
    /** The magic numbers of pcap (either byte order, in microseconds or nanoseconds) and of pcapng. */
    private static final String[] CAPTURE = {"d4c3b2a1", "a1b2c3d4", "4d3cb2a1", "a1b23c4d", "0a0d0d0a"};

    private static final Pattern CAPTURE_TOTALS =
            Pattern.compile("Total: Processed: \\d+, skipped: (\\d+), short caplen: (\\d+), unknown: (\\d+)");
    private static final int MAX_MESSAGE_BYTES = 1 << 20;
    private static final int SLOWEST_BYTES_PER_SECOND = 100_000;

    static boolean canRead(InputFile file) throws IOException {
        return file.startsWith(NFCAPD) || file.startsWith(CAPTURE);
    }

    static Optional<String> unfinishedNote(Path file) {
        return String.valueOf(file.getFileName()).matches("nfcapd\\.current(\\.\\d+)?")
                ? Optional.of(
                        "The flows that have arrived since the collector last finished a file are left out. nfcapd's -t option sets how often it finishes one; the default is five minutes.")
                : Optional.empty();
    }

    @Override
    public String name() {
        return "a binary file";
    }

    @Override
    public String unit() {
        return "flow";
    }

    @Override
    public Parser newParser(RecordBuffer out) {
        return DelimitedFormat.parser(
                ',',
                TAGS.stream().map(tag -> out.column(tag, DeclaredType.UNKNOWN)).toList());
    }

    @Override
    public Optional<String> convert(InputFile file, Path scratch, Output out) throws IOException, InterruptedException {
        PrivateFiles.createFolder(scratch);
        Path input = file.path().toAbsolutePath();
        if (file.isCompressed()) {
            input = scratch.resolve("input");
            try (InputStream content = file.openAt(0)) {
                Files.copy(content, input);
            }
        }
        Run programs = new Run(file.path(), scratch, 60 + Files.size(input) / SLOWEST_BYTES_PER_SECOND);
        if (!file.startsWith(CAPTURE)) {
            programs.printFlows(List.of(input), true, out);
            return Optional.empty();
        }
        Path flows = Files.createDirectory(scratch.resolve("flows"));
        String messages = programs.run("nfpcapd", "-r", input.toString(), "-w", flows.toString());
        programs.printFlows(
                PrivateFiles.list(flows, "nfcapd.[0-9]*").stream().sorted().toList(), false, out);
        return captureNote(file.path(), messages);
    }

    private static Optional<String> captureNote(Path capture, String messages) {
        long skipped = CAPTURE_TOTALS
                .matcher(messages)
                .results()
                .mapToLong(totals -> IntStream.rangeClosed(1, 3)
                        .mapToLong(group -> Long.parseLong(totals.group(group)))
                        .sum())
                .sum();
        String note = (messages.contains("read error")
                        ? capture.getFileName()
                                + " is cut short or damaged, so only the packets before that point are counted. "
                        : "")
                + (skipped > 0
                        ? "nfpcapd could not decode " + skipped + " of the packets in " + capture.getFileName()
                                + ", so they are not counted in any flow."
                        : "");
        return Optional.of(note.strip()).filter(text -> !text.isEmpty());
    }

    /**
     * Runs the programs for one of the user's files. Their output is redirected to files, so that waiting for them can
     * be interrupted.
     */
    private record Run(Path source, Path scratch, long timeoutSeconds) {
        /**
         * {@code haveArrival} is false for a capture, because nfpcapd would report the time of the import as its flows'
         * arrival time.
         */
        void printFlows(List<Path> files, boolean haveArrival, Output out) throws IOException, InterruptedException {
            String format = TAGS.stream()
                    .map(tag ->
                            !haveArrival && tag.equals("tr") ? "-" : "%" + tag + (TIME_TAGS.contains(tag) ? "+00" : ""))
                    .collect(joining(",", "fmt:", ""));
            long number = 0;
            for (Path file : files) {
                String messages = run("nfdump", "-r", file.toString(), "-q", "-N", "-6", "-o", format);
                // nfdump's exit status is 0 even if it could not read the file.
                if (!messages.isBlank()) {
                    throw failure("nfdump", messages);
                }
                try (BufferedReader lines =
                        Files.newBufferedReader(scratch.resolve("out"), StandardCharsets.ISO_8859_1)) {
                    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                        if (!line.startsWith("No match")) {
                            out.add(++number, line.replace("  ", "").getBytes(StandardCharsets.ISO_8859_1));
                        }
                    }
                }
            }
        }

        /** Returns what the program wrote to standard error. */
        String run(String... command) throws IOException, InterruptedException {
            ProcessBuilder builder = new ProcessBuilder(command)
                    .redirectOutput(scratch.resolve("out").toFile())
                    .redirectError(scratch.resolve("err").toFile());
            // The program decodes untrusted packets, so it must not inherit secrets from the environment.
            builder.environment().keySet().retainAll(Set.of("PATH", "LD_LIBRARY_PATH"));
            builder.environment().put("TZ", "UTC");
            Process process;
            try {
                process = builder.start();
            } catch (IOException missing) {
                throw new SetupException(
                        source + ": reading it needs the program " + command[0]
                                + ", which could not be started. Install the package nfdump (apt install nfdump, or brew install nfdump) and restart hd-mcp.");
            }
            try {
                if (!process.waitFor(timeoutSeconds, TimeUnit.SECONDS)) {
                    throw failure(command[0], "it did not finish in " + timeoutSeconds + " seconds");
                }
            } finally {
                process.destroyForcibly();
            }
            try (InputStream errors = Files.newInputStream(scratch.resolve("err"))) {
                errors.skipNBytes(Math.max(0, Files.size(scratch.resolve("err")) - MAX_MESSAGE_BYTES));
                String messages = new String(errors.readAllBytes(), UTF_8);
                if (process.exitValue() != 0) {
                    throw failure(
                            command[0], messages.isBlank() ? "it ended with status " + process.exitValue() : messages);
                }
                return messages;
            }
        }

        private IOException failure(String program, String messages) {
            if (!Files.exists(source)) {
                return new NoSuchFileException(source.toString());
            }
            String said = messages.replace(source.toAbsolutePath().toString(), "")
                    .replace(scratch.toString(), "")
                    .strip();
            return new DamagedFileException(source + ": " + program + " cannot read it: " + Failure.quote(said) + ". "
                    + (said.contains("link type")
                            ? "Capture on one interface, or with tcpdump -y LINUX_SLL."
                            : "Copy it again, or remove it."));
        }
    }
}
