package io.cameliceberg.internal.table;

import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.LocationProvider;

/**
 * Iceberg's operations on a table, and the metadata that they hold. They are not thread-safe, and most accept a commit
 * only against that very object, so one thread has them at a time.
 */
public record LoadedTable(TableOperations operations, TableVersion version) {
    public static LoadedTable of(TableOperations operations) {
        TableMetadata metadata = operations.current();
        LocationProvider locations = new Pinning(operations.locationProvider(), operations);
        return new LoadedTable(operations, new TableVersion(metadata, operations.io(), locations));
    }

    public TableMetadata metadata() {
        return version.metadata();
    }

    /** A REST catalog closes a table's FileIO once its operations are garbage, so a version in use holds on to them. */
    private record Pinning(LocationProvider locations, TableOperations pinned) implements LocationProvider {
        @Override
        public String newDataLocation(String filename) {
            return locations.newDataLocation(filename);
        }

        @Override
        public String newDataLocation(PartitionSpec spec, StructLike partition, String filename) {
            return locations.newDataLocation(spec, partition, filename);
        }
    }
}
