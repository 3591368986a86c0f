package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNullElse;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.segment.ProcessFolder;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileSystems;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** A file, a folder or a glob, to serve as the dataset {@code name}. */
public record DataPath(String name, Path path, Origin origin) {
    /** Where the name comes from. */
    public enum Origin {
        PATH,
        OPTION,
        CONFIG_FILE
    }

    private static final int MAX_FILES = 50_000;
    private static final Pattern NAME_AND_PATH = Pattern.compile("(?s)([^=/\\\\]+)=(.+)");
    private static final Pattern WILDCARD = Pattern.compile("[*?\\[{]");
    /** Matches hidden, backup and temporary files, which programs leave next to their data files. */
    private static final Pattern IGNORED_FILE_NAME =
            Pattern.compile("(?is)\\..*|~\\$.*|_SUCCESS|Thumbs\\.db|.*(~|\\.(tmp|gstmp|part|partial|crdownload))"
                    // Skip hd-mcp's own folders, or a dataset could include its own segments and other callers'
                    // fetches.
                    + "|(" + ProcessFolder.NAME_PREFIX + "|" + ImportCache.NAME_PREFIX + ").*");

    /**
     * A file's attributes at the time it was listed.
     *
     * @param key identifies the file, and stays the same when the file is renamed
     * @param modifiedNanos the modification time, which any program can set
     * @param changedNanos the change time (ctime), which no program can set; 0 if the system has none, as on Windows
     */
    record ListedFile(Path path, String key, long size, long modifiedNanos, long changedNanos, boolean isReadable) {
        private static final boolean HAS_CHANGE_TIME =
                FileSystems.getDefault().supportedFileAttributeViews().contains("unix");
        /** The resolution of file timestamps. Some file systems count in clock ticks, and others in whole seconds. */
        private static final Duration FINE_TICK = Duration.ofMillis(50);

        private static final Duration COARSE_TICK = Duration.ofMillis(2100);

        static ListedFile of(Path file, BasicFileAttributes attributes) throws IOException {
            long changedNanos =
                    HAS_CHANGE_TIME ? ((FileTime) Files.getAttribute(file, "unix:ctime")).to(TimeUnit.NANOSECONDS) : 0;

            return new ListedFile(
                    file,
                    requireNonNullElse(attributes.fileKey(), file).toString(),
                    attributes.size(),
                    attributes.lastModifiedTime().to(TimeUnit.NANOSECONDS),
                    changedNanos,
                    Files.isReadable(file));
        }

        /**
         * Throws if the file is unreadable, so that the import cache cannot serve data that this process may not read.
         */
        void requireReadable() throws IOException {
            if (!isReadable) {
                Files.newInputStream(path).close();
            }
        }

        boolean isUnchangedSince(ListedFile before) {
            return key.equals(before.key)
                    && size == before.size
                    && modifiedNanos == before.modifiedNanos
                    && changedNanos == before.changedNanos;
        }

        boolean changedWithin(Duration span) {
            return isWithin(modifiedNanos, span);
        }

        /** Whether the file changed so recently that another edit now could leave its timestamps the same. */
        boolean mayHideAnEdit() {
            long nanos = changedNanos == 0 ? modifiedNanos : changedNanos;
            return isWithin(nanos, nanos % 1_000_000_000 == 0 ? COARSE_TICK : FINE_TICK);
        }

        /** A time slightly in the future also counts, because a file server's clock may be ahead of this machine's. */
        private static boolean isWithin(long nanos, Duration span) {
            return Duration.between(Instant.EPOCH.plusNanos(nanos), Instant.now())
                            .abs()
                            .compareTo(span)
                    < 0;
        }
    }

    /** Parses {@code [NAME=]PATH}. The default name is the path's last component, up to its first dot or wildcard. */
    public static DataPath parse(String argument) {
        Matcher named = NAME_AND_PATH.matcher(argument);
        if (named.matches() && !Files.exists(Path.of(argument))) {
            return new DataPath(SqlNames.identifier(named.group(1)), Path.of(named.group(2)), Origin.OPTION);
        }
        Path path = Path.of(argument);
        String name = "";
        for (Path part : path.toAbsolutePath().normalize()) {
            String stem = Files.exists(path)
                    ? part.toString()
                    : part.toString().replaceFirst("(?s)[-_. ]*" + WILDCARD + ".*", "");
            name = stem.isEmpty() ? name : stem;
        }
        return new DataPath(SqlNames.identifier(name.replaceFirst("(?s)(?<=.)\\..*", "")), path, Origin.PATH);
    }

    /** Returns the dataset name for one kind of log, when the path holds several kinds. */
    String nameFor(String kind) {
        return origin == Origin.PATH ? kind : name + "_" + kind;
    }

    /**
     * Messages are written with command-line options. For a dataset from proxies.yaml, this method replaces each option
     * with the corresponding YAML key.
     */
    String withOptionsAsWritten(String message) {
        String result = message;
        for (String key : origin == Origin.CONFIG_FILE ? ReadOptions.KEYS : List.<String>of()) {
            String option = ReadOptions.commandLineOption(key);
            result = result.replace(option + " " + name + "=", key + ": ")
                    .replaceAll("(?<=[Pp]ass |or |with )" + option + " (?=\\S)", key + ": ")
                    .replace(option, key);
        }
        return result;
    }

    /** The path itself, or the folder in which a glob's first wildcard applies. */
    private Path root() {
        Path root = path;
        while (!Files.exists(root) && WILDCARD.matcher(root.toString()).find()) {
            root = requireNonNullElse(root.getParent(), Path.of(""));
        }
        return root;
    }

    public void requireExists() {
        if (!Files.isRegularFile(root()) && !Files.isDirectory(root())) {
            throw new SetupException(root() + ": "
                    + (Files.exists(root())
                            ? "it is not a file or a folder. Save its output to a regular file."
                            : "there is no such file or folder."));
        }
    }

    /** Lists the files, sorted by path. A file is listed once, however many links lead to it. */
    List<ListedFile> list() throws IOException {
        Path root = root();
        boolean isGlob = !root.equals(path);
        String glob = isGlob
                ? path.subpath(root.toString().isEmpty() ? 0 : root.getNameCount(), path.getNameCount())
                        .toString()
                : "**";
        int depth = glob.contains("**") ? Integer.MAX_VALUE : Path.of(glob).getNameCount();
        PathMatcher matcher = matcher(glob);
        NavigableMap<Path, ListedFile> files = new TreeMap<>();
        Files.walkFileTree(root, Set.of(FileVisitOption.FOLLOW_LINKS), depth, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
                return folder.equals(root) || isData(folder) ? FileVisitResult.CONTINUE : FileVisitResult.SKIP_SUBTREE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                if (attributes.isRegularFile()
                        && (file.equals(path) || (isData(file) && matcher.matches(root.relativize(file))))) {
                    try {
                        files.put(file, ListedFile.of(file, attributes));
                    } catch (NoSuchFileException moved) {
                        return FileVisitResult.CONTINUE;
                    }
                }
                if (files.size() > MAX_FILES) {
                    throw new SetupException(
                            path + ": it has more than " + MAX_FILES + " files. Use a glob that matches fewer files.");
                }
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException cause) throws IOException {
                if (cause instanceof NoSuchFileException || cause instanceof FileSystemLoopException || !isData(file)) {
                    return FileVisitResult.CONTINUE;
                }
                throw cause;
            }
        });
        Set<Object> seen = new HashSet<>();
        return files.values().stream().filter(file -> seen.add(file.key())).toList();
    }

    private PathMatcher matcher(String glob) {
        try {
            // As in a shell, and unlike Java, **/ may stand for no folder at all.
            return path.getFileSystem().getPathMatcher("glob:" + glob.replace("**/", "{**/,}"));
        } catch (PatternSyntaxException malformed) {
            throw new SetupException(
                    path + ": there is no such file, and it is not a valid glob: " + malformed.getDescription() + ".");
        }
    }

    private static boolean isData(Path file) {
        return !IGNORED_FILE_NAME.matcher(String.valueOf(file.getFileName())).matches();
    }
}
