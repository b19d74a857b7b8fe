package io.cameliceberg.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.storage.LocalFileIO;
import io.cameliceberg.internal.table.NewTable;
import io.cameliceberg.internal.table.TableClient.Loaded;
import io.cameliceberg.internal.table.TableVersion;
import io.cameliceberg.testing.Catalogs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;
import org.assertj.core.api.AbstractThrowableAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** A small table for commit tests, written and read back by Iceberg's own generic code. */
final class Orders {
    static final TableIdentifier ID = TableIdentifier.of("shop", "orders");
    static final Schema SCHEMA = new Schema(Types.NestedField.optional(1, "id", Types.LongType.get()));
    static final TableListener QUIET = new TableListener() {};

    private Orders() {}

    static CatalogOptions rest(String uri, Duration timeout) {
        return Catalogs.options(null, null, uri, null, Map.of(), Map.of(), timeout);
    }

    static CatalogOptions embedded(String warehouse) {
        return Catalogs.options(null, warehouse, null, null, Map.of(), Map.of(), Duration.ofSeconds(30));
    }

    static NewTable definition(int formatVersion, Map<String, String> properties) {
        return new NewTable(
                SCHEMA, PartitionSpec.unpartitioned(), SortOrder.unsorted(), null, formatVersion, properties);
    }

    static CommitOptions retries(int retries) {
        return new CommitOptions("main", retries, true, Map.of());
    }

    static CommitOptions onBranch(String branch) {
        return new CommitOptions(branch, 3, true, Map.of());
    }

    static Schema withColumn(Schema schema, int id, String name) {
        List<Types.NestedField> columns = new ArrayList<>(schema.columns());
        columns.add(Types.NestedField.optional(id, name, Types.StringType.get()));
        return new Schema(columns);
    }

    static TableHandle.AppendResult commit(TableHandle table, CommitOptions options, List<Append> appends) {
        TableHandle.TableChange change = new TableHandle.TableChange(table, appends, Edit.append(options));
        return TableHandle.commit(options, List.of(change), false).get(0);
    }

    static Append row(TableVersion table, long id) {
        return new Append(table.metadata().uuid(), List.of(file(table, id)), null);
    }

    static Append row(TableVersion table, long id, String key, Duration window) {
        return new Append(table.metadata().uuid(), List.of(file(table, id)), new IdempotencyKey(key, window));
    }

    /** Appends a row the way that another engine would. */
    static void appendDirectly(Table table, long id) {
        table.newAppend().appendFile(file(version(table), id)).commit();
    }

    static TableVersion version(Table table) {
        return Loaded.of(((BaseTable) table).operations()).version();
    }

    static DataFile file(TableVersion table, long... ids) {
        TableMetadata metadata = table.metadata();
        Record row = GenericRecord.create(metadata.schema());
        row.setField("id", ids[0]);
        PartitionKey partition = new PartitionKey(metadata.spec(), metadata.schema());
        partition.partition(row);
        try {
            DataWriter<Record> writer = Parquet.writeData(
                            table.io().newOutputFile(table.locations().newDataLocation(UUID.randomUUID() + ".parquet")))
                    .schema(metadata.schema())
                    .withSpec(metadata.spec())
                    .withPartition(partition)
                    .set(TableProperties.PARQUET_COMPRESSION, "uncompressed")
                    .createWriterFunc(GenericParquetWriter::create)
                    .build();
            try (writer) {
                for (long id : ids) {
                    writer.write(row.copy("id", id));
                }
            }
            return writer.toDataFile();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<Long> ids(Table table) {
        return ids(table, "main");
    }

    static List<Long> ids(Table table, String branch) {
        List<Long> ids = new ArrayList<>();
        if (table.snapshot(branch) == null) {
            return ids;
        }
        try (CloseableIterable<Record> rows = IcebergGenerics.read(table)
                .useSnapshot(table.snapshot(branch).snapshotId())
                .build()) {
            rows.forEach(row -> ids.add((Long) row.getField("id")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return ids;
    }

    /** The manifest lists, manifests and data files of all snapshots. */
    static Set<String> filesNamed(Table table) {
        Set<String> named = new HashSet<>();
        for (Snapshot snapshot : table.snapshots()) {
            named.add(snapshot.manifestListLocation());
            for (ManifestFile manifest : snapshot.dataManifests(table.io())) {
                if (named.add(manifest.path())) {
                    try (ManifestReader<DataFile> files = ManifestFiles.read(manifest, table.io(), table.specs())) {
                        files.forEach(file -> named.add(file.location()));
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                }
            }
        }
        return named;
    }

    static Set<String> filesOnDisk(String location) {
        Set<String> found = new HashSet<>();
        new LocalFileIO().listPrefix(location).forEach(file -> found.add(file.location()));
        found.removeIf(file -> file.endsWith(".json"));
        return found;
    }

    /** The table holds these rows once each, no snapshot names a missing file, and no file is left over. */
    static void assertHoldsExactly(Table table, Long... ids) {
        assertThat(ids(table)).containsExactlyInAnyOrder(ids);
        assertThat(filesOnDisk(table.location())).isEqualTo(filesNamed(table));
    }

    static AbstractThrowableAssert<?, ?> assertFails(ErrorCode code, ThrowingCallable call) {
        return assertThatThrownBy(call).isInstanceOf(IcebergException.class).hasMessageStartingWith(code + ": ");
    }
}
