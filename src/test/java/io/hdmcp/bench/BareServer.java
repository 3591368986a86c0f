package io.hdmcp.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.duckdb.DuckDBConnection;

/** The baseline server: Vert.x calling DuckDB directly. It answers SQL at /, and returns fixed bytes at /fixed. */
public final class BareServer {
    private BareServer() {}

    /** The only argument is the file whose bytes /fixed returns. */
    public static void main(String[] arguments) throws Exception {
        Buffer fixed = Buffer.buffer(Files.readAllBytes(Path.of(arguments[0])));
        DuckDBConnection database = (DuckDBConnection) DriverManager.getConnection("jdbc:duckdb:");
        try (Statement setup = database.createStatement()) {
            setup.execute("CREATE TABLE small AS " + BenchRecords.select(10_000));
            setup.execute("CREATE TABLE narrow AS " + BenchRecords.select(Bench.FIVE_MILLION));
            setup.execute("CREATE TABLE widened AS " + BenchRecords.selectWidened(Bench.FIVE_MILLION));
        }
        BlockingQueue<Connection> connections = new LinkedBlockingQueue<>(
                List.of(database.duplicate(), database.duplicate(), database.duplicate(), database.duplicate()));
        Vertx vertx = Vertx.vertx(new VertxOptions().setPreferNativeTransport(true));
        WorkerExecutor workers = vertx.createSharedWorkerExecutor("duckdb", connections.size());
        HttpServer server = vertx.createHttpServer(new HttpServerOptions().setHttp2ClearTextEnabled(false))
                .requestHandler(request -> request.body()
                        .compose(body -> request.path().equals("/fixed")
                                ? Future.succeededFuture(fixed)
                                : workers.executeBlocking(
                                        () -> answer(Json.parse(body.getBytes()), connections), false))
                        .onSuccess(reply -> request.response()
                                .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                                .end(reply)))
                .listen(0, "127.0.0.1")
                .await();
        System.err.println("Ready. Bare at http://127.0.0.1:" + server.actualPort());
    }

    private static Buffer answer(JsonNode call, BlockingQueue<Connection> connections) throws Exception {
        ObjectNode response = Json.object().set("id", call.get("id"));
        ArrayNode rows = response.putObject("result").putArray("rows");
        Connection connection = connections.take();
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(
                        call.at("/params/arguments/sql_query").asText())) {
            while (result.next()) {
                rows.addArray().add(result.getString(1)).add(result.getLong(2)).add(result.getLong(3));
            }
        } finally {
            connections.add(connection);
        }
        return Buffer.buffer(Json.bytes(response));
    }
}
