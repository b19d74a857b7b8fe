package io.cameliceberg.internal.commit;

import java.util.Collection;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SupportsBulkOperations;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes files that were written for a commit, but that no snapshot names. */
public final class CommitFiles {
    private static final Logger LOG = LoggerFactory.getLogger(CommitFiles.class);

    private CommitFiles() {}

    /** Never throws: a file left behind costs space, and must not change the outcome of a commit. */
    public static void delete(FileIO io, Collection<String> locations) {
        try {
            if (io instanceof SupportsBulkOperations bulk) {
                bulk.deleteFiles(locations);
            } else {
                // Some FileIOs throw for a missing file, such as a manifest that Iceberg has merged and deleted.
                locations.stream()
                        .filter(file -> io.newInputFile(file).exists())
                        .forEach(io::deleteFile);
            }
        } catch (RuntimeException | LinkageError e) {
            // The message of a store's exception can hold a signed URL.
            LOG.warn(
                    "Cannot delete some of {} unused files: {}",
                    locations.size(),
                    e.getClass().getName());
        }
    }
}
