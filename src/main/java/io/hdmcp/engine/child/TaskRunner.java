package io.hdmcp.engine.child;

import static java.util.Objects.requireNonNull;

import io.hdmcp.engine.address.AddressLookups;
import io.hdmcp.engine.duckdb.DuckDbErrors;
import io.hdmcp.engine.duckdb.DuckDbInstance;
import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.engine.duckdb.FetchTable;
import io.hdmcp.engine.duckdb.SchemaOnlyPlanner;
import io.hdmcp.engine.duckdb.TableCache;
import io.hdmcp.engine.result.RowBatch;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the service's tasks on the engine process's worker pool. Only one thread may call {@link #handle}. */
final class TaskRunner {
    private static final Logger LOG = LoggerFactory.getLogger(TaskRunner.class);
    /**
     * DuckDB recurses on the calling thread, and a native stack overflow kills the process. The most deeply nested SQL
     * within the length limit needs between 1 MB (the default) and 8 MB. Unused stack costs no memory.
     */
    private static final long STACK_BYTES = 64L << 20;
    /** Interrupts are repeated, because DuckDB discards an interrupt that arrives before the statement has started. */
    private static final long INTERRUPT_INTERVAL_MILLIS = 25;

    private final MessagePipe pipe;
    private final DuckDbInstance database;
    private final SchemaOnlyPlanner planner;
    private final TableCache tableCache;
    private final Map<Long, Session> sessions = new HashMap<>();
    private final Map<Long, Session> sessionsByRunningTask = new ConcurrentHashMap<>();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    /**
     * The pool is unbounded, because the service limits the tasks that it sends. A cached pool reuses the most recently
     * used thread, whose caches are still warm.
     */
    private final ExecutorService workers =
            Executors.newCachedThreadPool(work -> new Thread(null, work, "duckdb-worker", STACK_BYTES));

    TaskRunner(Message.Configure settings, MessagePipe pipe) throws SQLException {
        this.pipe = pipe;
        this.database = new DuckDbInstance(
                Map.of(
                        "memory_limit",
                        settings.memoryBytes() + "B",
                        "temp_directory",
                        settings.spillFolder(),
                        "max_temp_directory_size",
                        settings.spillBytes() + "B",
                        // By default the allocator keeps up to 512 MB that it has freed, which would count against the
                        // process.
                        "allocator_bulk_deallocation_flush_threshold",
                        settings.memoryBytes() / 16 + "B",
                        // This optimiser rounds some averages differently, so the last digit would depend on whether
                        // the store had grouped the records.
                        "disabled_optimizers",
                        "aggregate_function_rewriter",
                        // DuckDB's file cache would keep an entry for every segment that was ever read.
                        "enable_external_file_cache",
                        "false",
                        // Segments are local files, for which read-ahead threads cost more than they save.
                        "async_threads",
                        "0"),
                settings.readableFolders(),
                new AddressLookups(settings.mmdbFiles().stream().map(Path::of).toList()));
        this.planner = new SchemaOnlyPlanner(database);
        this.tableCache = new TableCache(settings.cachesTables() ? settings.memoryBytes() : 0, System::nanoTime);
    }

    void handle(Message message) {
        if (message instanceof Message.Run run) {
            Session session = sessions.computeIfAbsent(run.session(), first -> new Session());
            sessionsByRunningTask.put(run.id(), session);
            workers.execute(() -> runAndReply(run, session));
        } else if (message instanceof Message.Cancel cancel) {
            interruptUntilDone(cancel.id());
        } else if (message instanceof Message.CloseSession close) {
            workers.execute(requireNonNull(sessions.remove(close.session()))::close);
        }
    }

    private void runAndReply(Message.Run run, Session session) {
        ReplyWriter replies = new ReplyWriter(pipe, run.id());
        Object result = null;
        Throwable failure = null;
        try {
            result = session.run(run, replies::sendRows);
        } catch (SQLException failed) {
            failure = DuckDbErrors.translate(failed);
        } catch (Exception | Error failed) {
            failure = failed;
        }
        sessionsByRunningTask.remove(run.id());
        replies.finish(result, failure);
    }

    private void interruptUntilDone(long id) {
        // The map's lock stops the task from finishing during this call, so the session's next task is never
        // interrupted by mistake.
        if (sessionsByRunningTask.computeIfPresent(id, (task, session) -> session.interrupt()) != null) {
            var unused = timer.schedule(() -> interruptUntilDone(id), INTERRUPT_INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    /** A fetch's connections. The lock stops a table cache eviction from running during one of the fetch's tasks. */
    private final class Session {
        private final List<FetchTable> newTables = new ArrayList<>();
        /** Null before the first task, and after the session is closed. */
        private volatile @Nullable DuckDbSession connected;

        synchronized Object run(Message.Run run, Consumer<RowBatch> out) throws SQLException, IOException {
            // The service sends each table only once, so the tables are saved even if the connections fail to open.
            newTables.addAll(run.newTables());
            DuckDbSession session = connected;
            if (session == null) {
                session = new DuckDbSession(
                        database, planner, tableCache.newShare(() -> workers.execute(this::dropCopies)));
                connected = session;
            }
            newTables.forEach(session.tables()::add);
            newTables.clear();
            return run.task().run(session, out);
        }

        Session interrupt() {
            Optional.ofNullable(connected).ifPresent(DuckDbSession::interrupt);
            return this;
        }

        synchronized void dropCopies() {
            Optional.ofNullable(connected).ifPresent(session -> session.tables().dropCopies());
        }

        synchronized void close() {
            DuckDbSession session = connected;
            connected = null;
            try {
                if (session != null) {
                    session.close();
                }
            } catch (SQLException failed) {
                LOG.warn("Could not close a fetch's connections", failed);
            }
        }
    }
}
