package io.hdmcp.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hdmcp.model.Json;
import io.hdmcp.model.error.SetupException;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(VertxExtension.class)
class YamlFileTest {
    private static Vertx vertx;

    @TempDir
    private Path folder;

    @BeforeAll
    static void useVertx(Vertx provided) {
        vertx = provided;
    }

    private YamlMapping read(String yaml) throws IOException {
        return new YamlFile(vertx, Files.writeString(folder.resolve("f.yaml"), yaml))
                .read()
                .await();
    }

    @ParameterizedTest
    @ValueSource(strings = {"no", "on", "1.10", "010", "0x1F", "1_000", "1e3", "12:30", "2026-01-01", ".inf", "="})
    void aScalarKeepsItsSpellingAsAKeyAndAsAValue(String text) throws IOException {
        assertThat(read(text + ": " + text).text(text)).contains(text);
    }

    @Test
    void anyTextArrivesUnchanged() throws IOException {
        Random random = new Random(1);
        List<String> parts =
                List.of(" ", "  ", "\n", "\t", "\r", "\0", "\\", "\"", "'", "#", ": ", "é", "\u0085", "\u2028", "word");
        for (int i = 0; i < 200; i++) {
            String text = random.ints(random.nextInt(200), 0, parts.size())
                    .mapToObj(parts::get)
                    .collect(Collectors.joining());
            assertThat(read(Json.toAsciiString(Json.object().put("key", text))).verbatim("key"))
                    .contains(text);
        }
        assertThat(read("sql: |\n  SELECT '😀'\n    FROM t\n").verbatim("sql")).contains("SELECT '😀'\n  FROM t\n");
    }

    @Test
    void onlyPlainScalarsBecomeJsonNumbersAndBooleans() throws IOException {
        assertThat(read("a: {n: 1.10, q: '1.10', b: true, no: no, e: , l: [1, {k: null}]}")
                        .json("a"))
                .hasToString("{\"n\":1.10,\"q\":\"1.10\",\"b\":true,\"no\":\"no\",\"e\":null,\"l\":[1,{\"k\":null}]}");
    }

    @Test
    void anchorsAndMergeKeysWork() throws IOException {
        YamlMapping root = read("a: &shared {x: 1, y: 2}\nb: {<<: *shared, y: 3}\nc: *shared");
        assertThat(root.json("b")).isEqualTo(Json.object().put("x", 1).put("y", 3));
        assertThat(root.json("c")).isEqualTo(root.json("a"));
    }

    @Test
    void aliasesCannotExpandWithoutLimit() {
        String doubling = IntStream.range(1, 25)
                .mapToObj(i -> "k%1$d: &k%1$d [*k%2$d, *k%2$d]".formatted(i, i - 1))
                .collect(Collectors.joining("\n", "k0: &k0 [" + "x".repeat(1000) + "]\n", ""));
        for (String yaml : List.of(doubling, "a: &a [*a]")) {
            assertThatThrownBy(() -> read(yaml)).hasMessageContaining("its aliases make the file too large");
        }
    }

    @Test
    void aFileThatCannotBeUsedIsNamedWithTheCause() {
        assertThatThrownBy(() -> read("#".repeat((1 << 20) + 1)))
                .isInstanceOf(SetupException.class)
                .hasMessageEndingWith("f.yaml is larger than 1 MiB.");
        assertThatThrownBy(() -> read("\n- a"))
                .hasMessageEndingWith("f.yaml line 2: the file must hold 'key: value' lines.");
        assertThatThrownBy(() ->
                        new YamlFile(vertx, folder.resolve("absent")).read().await())
                .hasMessageEndingWith("absent does not exist.");
        assertThatThrownBy(() -> new YamlFile(vertx, folder).read().await())
                .hasMessageContainingAll("cannot be read", "Is a directory");
    }

    @Test
    void aPipeIsReadLikeAFile() throws Exception {
        Path pipe = folder.resolve("pipe");
        assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor())
                .isZero();
        Future<YamlMapping> read = new YamlFile(vertx, pipe).read();
        Files.writeString(pipe, "a: b");
        assertThat(read.await().text("a")).contains("b");
    }
}
