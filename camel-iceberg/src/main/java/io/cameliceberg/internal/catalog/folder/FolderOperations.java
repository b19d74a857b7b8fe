package io.cameliceberg.internal.catalog.folder;

import io.cameliceberg.internal.catalog.folder.Versions.Version;
import java.util.Objects;
import org.apache.iceberg.BaseMetastoreTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A commit creates the next {@code vN.metadata.json}, and fails if another writer has created that file first. */
final class FolderOperations extends BaseMetastoreTableOperations {
    private static final Logger LOG = LoggerFactory.getLogger(FolderOperations.class);

    private final FileIO io;
    private final Folders folders;
    private final String folder;
    private final Versions versions;
    private @Nullable Version loaded;
    private @Nullable String uuid;

    FolderOperations(FileIO io, Folders folders, String folder) {
        this.io = io;
        this.folders = folders;
        this.folder = folder;
        this.versions = new Versions(io, folders, folder);
    }

    @Override
    public FileIO io() {
        return io;
    }

    @Override
    protected String tableName() {
        return folder;
    }

    @Override
    protected void doRefresh() {
        Version newest = versions.newest(loaded);
        if (newest == null && loaded != null) {
            throw new NoSuchTableException("The table in %s was dropped", folder);
        }
        if (newest != null && newest.equals(loaded) && !isSameTable(newest)) {
            throw new IllegalStateException("The table in " + folder + " was dropped and created again");
        }
        refreshFromMetadataLocation(newest == null ? null : newest.location(), 0);
        loaded = newest;
        uuid = newest == null ? null : current().uuid();
    }

    @Override
    protected void doCommit(@Nullable TableMetadata base, TableMetadata metadata) {
        if (base == null
                && (!metadata.location().equals(folder)
                        || metadata.properties().containsKey(TableProperties.WRITE_METADATA_LOCATION))) {
            throw new IllegalArgumentException(
                    "A Hadoop catalog keeps the table and its metadata in " + folder + ", and takes no other location");
        }
        long number = loaded == null ? 1 : loaded.number() + 1;
        String location = versions.location(
                number,
                TableMetadataParser.getFileExtension(metadata.property(
                        TableProperties.METADATA_COMPRESSION, TableProperties.METADATA_COMPRESSION_DEFAULT)));
        InMemoryOutputFile content = new InMemoryOutputFile(location);
        TableMetadataParser.write(metadata, content);
        // A free name is not enough, because a name is free again once its old version, or the table, has been deleted.
        Version newest = versions.newest(loaded);
        if (!Objects.equals(newest, loaded)
                || (newest != null && !isSameTable(newest))
                || !folders.publish(location, content.toByteArray())) {
            throw new CommitFailedException("Another writer has changed the table in %s", folder);
        }
        try {
            versions.hint(number);
        } catch (RuntimeException e) {
            LOG.warn("Cannot update the version hint in {}. The commit has landed all the same.", folder, e);
        }
    }

    private boolean isSameTable(Version version) {
        return uuid == null || uuid.equals(versions.tableUuid(version));
    }
}
