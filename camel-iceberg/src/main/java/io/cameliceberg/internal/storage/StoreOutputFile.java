package io.cameliceberg.internal.storage;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.nio.file.Path;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;

/** A new object in a store. It appears, whole, when its stream is closed. */
public final class StoreOutputFile implements OutputFile {
    private final StoreClient client;
    private final String location;

    StoreOutputFile(StoreClient client, String location) {
        this.client = client;
        this.location = location;
    }

    /** @param folder where parts wait to be sent, unless {@code s3.staging-dir} names another */
    public Upload upload(Path folder) {
        String staging = client.properties().get("s3.staging-dir");
        return new Upload(client, location, staging == null ? folder : Path.of(staging));
    }

    /**
     * Writes the object in one request, on condition that its name is free, and returns whether it did. Some stores
     * ignore the condition. Iceberg's FileIOs have no such write.
     */
    public boolean putIfAbsent(byte[] content) {
        return client.call(
                "write", location, () -> client.store.newWriter(location).put(ObjectStore.Content.of(content), true));
    }

    /** The error for a Hadoop catalog whose commits {@link #putIfAbsent} cannot keep apart. */
    public static IcebergException noConditionalWrite(String location) {
        return new IcebergException(
                ErrorCode.INVALID_OPTION,
                "Cannot commit to a Hadoop catalog in " + location + ": its store, or the FileIO in"
                        + " catalogProperty.io-impl, has no conditional write, so two writers could replace each"
                        + " other's commits. Register the tables in a REST or JDBC catalog, and set catalogUri.");
    }

    @Override
    public PositionOutputStream create() {
        if (toInputFile().exists()) {
            throw new AlreadyExistsException("File already exists: %s", location);
        }
        return createOrOverwrite();
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
        return upload(Path.of(System.getProperty("java.io.tmpdir")));
    }

    @Override
    public String location() {
        return location;
    }

    @Override
    public InputFile toInputFile() {
        return client.newInputFile(location, 0);
    }

    @Override
    public String toString() {
        return location;
    }
}
