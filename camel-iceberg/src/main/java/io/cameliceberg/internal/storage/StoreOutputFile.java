package io.cameliceberg.internal.storage;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.nio.file.Path;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;

/** An object that appears, whole, when its stream is closed. */
public final class StoreOutputFile implements OutputFile {
    private final StoreAccess store;
    private final String location;

    StoreOutputFile(StoreAccess store, String location) {
        this.store = store;
        this.location = location;
    }

    /** @param folder where parts wait for their turn, unless {@code s3.staging-dir} names another */
    public Upload upload(Path folder) {
        String staging = store.properties().get("s3.staging-dir");
        return new Upload(store, location, staging == null ? folder : Path.of(staging));
    }

    /**
     * Writes the object in one request, on condition that its name is free, and returns whether it did. Some stores
     * pass over the condition.
     */
    public boolean putIfAbsent(byte[] content) {
        return store.call("write", location, client -> client.target(location).putIfAbsent(content));
    }

    /** For a Hadoop catalog whose commits {@link #putIfAbsent} cannot keep apart. */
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
        return new StoreInputFile(store, location, 0);
    }

    @Override
    public String toString() {
        return location;
    }
}
