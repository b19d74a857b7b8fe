package io.cameliceberg.benchmarks;

import java.io.IOException;
import java.nio.file.Path;

/** What is loaded, into a table with these partitions. */
sealed interface Workload {
    String title();

    String partitionSpec();

    /** The rows as JSON Lines. A file that has to be made goes into {@code scratch}. */
    Path input(Path scratch) throws IOException;

    default FileFormat format() {
        return FileFormat.JSON;
    }

    /** The size of every JVM's heap. */
    default String heap() {
        return "2g";
    }

    enum Kind {
        ORDERS("orders", 1_000_000, "day(ts)"),
        FLAT("flat events", 1_000_000, "day(ts)"),
        SPARSE("events with 300 sparse columns", 200_000, "day(ts)"),
        PARTITIONS("flat events of 2,000 tenants", 1_000_000, "tenant"),
        CSV("flat orders as CSV", 2_000_000, "day(ts)"),
        PARQUET("flat orders as Parquet", 2_000_000, "day(ts)");

        final String title;
        final int rows;
        final String partitionSpec;

        Kind(String title, int rows, String partitionSpec) {
            this.title = title;
            this.rows = rows;
            this.partitionSpec = partitionSpec;
        }

        FileFormat format() {
            return switch (this) {
                case CSV -> FileFormat.CSV;
                case PARQUET -> FileFormat.PARQUET;
                default -> FileFormat.JSON;
            };
        }
    }

    record Generated(Kind kind, int count, long seed, String partitionSpec) implements Workload {
        @Override
        public String title() {
            return kind.title + ", seed " + seed;
        }

        @Override
        public Path input(Path scratch) throws IOException {
            Path file = scratch.resolve("input.jsonl");
            switch (kind) {
                case ORDERS -> OrderGenerator.write(file, count, seed);
                case FLAT, PARTITIONS -> EventGenerator.writeFlat(file, count, seed);
                case SPARSE -> EventGenerator.writeSparse(file, count, seed);
                case CSV, PARQUET -> OrderGenerator.writeFlat(file, count, seed);
            }
            return file;
        }

        @Override
        public FileFormat format() {
            return kind.format();
        }

        /** The Java peers keep a Parquet writer open for each partition. */
        @Override
        public String heap() {
            return kind == Kind.PARTITIONS ? "6g" : Workload.super.heap();
        }
    }

    record GivenFile(Path file, String partitionSpec) implements Workload {
        @Override
        public String title() {
            return file.toString();
        }

        @Override
        public Path input(Path scratch) {
            return file.toAbsolutePath();
        }
    }
}
