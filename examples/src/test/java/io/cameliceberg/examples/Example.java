package io.cameliceberg.examples;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.jdbc.JdbcCatalog;

/** An example that runs in a JVM of its own, with its lake in the directory, until it is closed. */
final class Example implements AutoCloseable {
    private static final FileTime LONG_AGO = FileTime.from(Instant.parse("2020-01-01T00:00:00Z"));

    private final Path directory;
    private final Path console;
    private final Process process;

    /** @param args those of {@code examples/run} */
    Example(Path directory, String... args) throws IOException {
        this.directory = directory;
        this.console = directory.resolve("console.txt");
        backdateInbox();
        this.process = new ProcessBuilder(Launch.command(RouteRunner.class, args))
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(console.toFile())
                .start();
    }

    /** So that the route does not wait for its files to settle. */
    private void backdateInbox() throws IOException {
        for (File file :
                Objects.requireNonNullElse(directory.resolve("inbox").toFile().listFiles(), new File[0])) {
            Files.setLastModifiedTime(file.toPath(), LONG_AGO);
        }
    }

    /** Puts a file into the inbox that was finished long ago. */
    void drop(String name, String content) throws IOException {
        Path draft = Files.writeString(directory.resolve("draft"), content);
        Files.move(
                Files.setLastModifiedTime(draft, LONG_AGO),
                directory.resolve("inbox").resolve(name));
    }

    static String route(String name) {
        return Path.of("routes", name).toAbsolutePath().toString();
    }

    List<String> console() throws IOException {
        return Files.readAllLines(console);
    }

    /** Returns the line. */
    String awaitLine(String part) throws IOException {
        await().atMost(Duration.ofMinutes(2))
                .until(() -> !process.isAlive() || Files.readString(console).contains(part));
        String all = Files.readString(console);
        return all.lines()
                .filter(line -> line.contains(part))
                .findFirst()
                .orElseThrow(() -> new AssertionError("It ended without '" + part + "':\n" + all));
    }

    /** Each row as its values, with bars between them. */
    List<String> rows(String name) throws IOException {
        List<String> rows = new ArrayList<>();
        try (JdbcCatalog catalog = openCatalog(directory.resolve("lake"))) {
            Table table = catalog.loadTable(TableIdentifier.parse(name));
            try (CloseableIterable<Record> scan = IcebergGenerics.read(table).build()) {
                scan.forEach(row -> rows.add(table.schema().columns().stream()
                        .map(column -> String.valueOf(row.getField(column.name())))
                        .collect(Collectors.joining("|"))));
            }
        }
        return rows;
    }

    /** The embedded catalog is Iceberg's JDBC catalog, so Iceberg's own classes can open it. */
    static JdbcCatalog openCatalog(Path warehouse) {
        JdbcCatalog catalog = new JdbcCatalog();
        catalog.initialize(
                "default",
                Map.of(
                        CatalogProperties.URI,
                        "jdbc:sqlite:" + warehouse.resolve("catalog.db"),
                        CatalogProperties.WAREHOUSE_LOCATION,
                        warehouse.toString(),
                        CatalogProperties.FILE_IO_IMPL,
                        "io.cameliceberg.internal.storage.LocalFileIO"));
        return catalog;
    }

    /** As Ctrl-C does. */
    void stop() {
        process.destroy();
        await().atMost(Duration.ofMinutes(1)).until(() -> !process.isAlive());
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
