package io.cameliceberg.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedWriter;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** An engine that answers a line of JSON with a line of JSON. One that is missing or dies fails the test. */
final class EngineProcess implements AutoCloseable {
    private final Process process;
    private final Path log;

    private EngineProcess(ProcessBuilder builder, Path log) throws IOException {
        this.log = log.toAbsolutePath();
        this.process = builder.redirectError(this.log.toFile()).start();
    }

    static EngineProcess pyIceberg(Path warehouse) throws IOException {
        String python = System.getenv().getOrDefault("PYICEBERG_PYTHON", "python3");
        return new EngineProcess(
                new ProcessBuilder(python, "-B", "src/test/python/pyiceberg_scans.py", warehouse.toString()),
                Path.of("target", "pyiceberg.log"));
    }

    static EngineProcess spark(Path warehouse) throws IOException {
        Path built = Path.of("..", "spark", "target").toAbsolutePath();
        ProcessBuilder builder = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx1g",
                        // Many small queries end sooner without the optimising compiler.
                        "-XX:TieredStopAtLevel=1",
                        "-XX:ReservedCodeCacheSize=256m",
                        "--add-opens=java.base/java.lang=ALL-UNNAMED",
                        "--add-opens=java.base/java.nio=ALL-UNNAMED",
                        "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
                        "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED",
                        "-Dio.netty.tryReflectionSetAccessible=true",
                        "-cp",
                        built.resolve("classes")
                                + File.pathSeparator
                                + Files.readString(built.resolve("spark.classpath")),
                        "io.cameliceberg.engines.spark.SparkQueries",
                        warehouse.toString())
                .directory(warehouse.toFile());
        builder.environment().putAll(Map.of("SPARK_LOCAL_IP", "127.0.0.1", "SPARK_LOCAL_HOSTNAME", "localhost"));
        return new EngineProcess(builder, Path.of("target", "spark.log"));
    }

    synchronized Scan ask(Map<String, String> request) {
        JsonNode answer = exchange(request);
        if (answer.has("error")) {
            throw new AssertionError(request + " failed: " + answer.get("error").asText());
        }
        List<JsonNode> rows = answer.get("rows").valueStream().toList();
        return new Scan(rows, answer.get("files").asInt());
    }

    private JsonNode exchange(Map<String, String> request) {
        // Killing an engine that hangs is the one way to end the wait for its line.
        CompletableFuture<Void> deadline = CompletableFuture.runAsync(
                process::destroyForcibly, CompletableFuture.delayedExecutor(5, TimeUnit.MINUTES));
        try {
            BufferedWriter requests = process.outputWriter(UTF_8);
            requests.write(Rows.JSON.writeValueAsString(request) + "\n");
            requests.flush();
            String line = process.inputReader(UTF_8).readLine();
            if (line == null) {
                throw new IOException("Its output ended");
            }
            return Rows.JSON.readTree(line);
        } catch (IOException e) {
            throw new AssertionError("The engine did not answer; see " + log, e);
        } finally {
            deadline.cancel(false);
        }
    }

    @Override
    public void close() throws InterruptedException {
        process.destroy();
        if (!process.waitFor(1, TimeUnit.MINUTES)) {
            process.destroyForcibly();
        }
    }
}
