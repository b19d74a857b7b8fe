package io.cameliceberg.internal.commit;

import io.cameliceberg.internal.table.LoadedTable;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/**
 * Lets the library write manifests and build new metadata, and keeps that metadata instead of sending it. The library
 * thus never sees a request fail: it neither retries nor cleans up, whatever the table's {@code commit.retry.*} say.
 */
final class StagingOperations implements TableOperations {
    private final TableOperations real;
    private final long snapshotId;
    // The library writes manifests on its own threads.
    private final Queue<String> files = new ConcurrentLinkedQueue<>();
    private volatile TableMetadata current;

    StagingOperations(LoadedTable base, long snapshotId) {
        this.real = base.operations();
        this.current = base.metadata();
        this.snapshotId = snapshotId;
    }

    /** The manifests and manifest lists that the library has begun. It may have deleted some again. */
    List<String> files() {
        return List.copyOf(files);
    }

    @Override
    public TableMetadata current() {
        return current;
    }

    @Override
    public TableMetadata refresh() {
        return current;
    }

    @Override
    public void commit(TableMetadata base, TableMetadata metadata) {
        current = metadata;
    }

    @Override
    public long newSnapshotId() {
        return snapshotId;
    }

    @Override
    public String metadataFileLocation(String fileName) {
        String location = real.metadataFileLocation(fileName);
        files.add(location);
        return location;
    }

    @Override
    public FileIO io() {
        return real.io();
    }

    @Override
    public EncryptionManager encryption() {
        return real.encryption();
    }

    @Override
    public LocationProvider locationProvider() {
        return real.locationProvider();
    }
}
