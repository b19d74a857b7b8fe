package io.cameliceberg.internal.maintenance;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.cameliceberg.internal.catalog.folder.Versions;
import io.cameliceberg.internal.table.TableVersion;
import java.io.CharConversionException;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipException;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.jspecify.annotations.Nullable;

/** The {@code metadata.json} files in a table's location that its log does not name. */
final class MetadataJsonFiles {
    private static final Pattern NAME = Pattern.compile(".*\\.metadata\\.json(\\.gz)?");
    private static final Pattern VERSION = Pattern.compile("v?(\\d{1,18})[-.].*");
    private static final int MAX_PER_SWEEP = 1000;

    private MetadataJsonFiles() {}

    static boolean isOne(String location) {
        return NAME.matcher(FileLocations.name(location)).matches();
    }

    /** Ends with a slash. */
    static String folder(TableMetadata table) {
        String current = table.metadataFileLocation();
        return current == null ? table.location() + "/metadata/" : current.substring(0, current.lastIndexOf('/') + 1);
    }

    /** Null if the file is gone, or does not say. */
    static @Nullable String tableUuid(FileIO io, String location) {
        try {
            return Versions.readTableUuid(io, location);
        } catch (JsonProcessingException | ZipException | EOFException | CharConversionException damaged) {
            return null;
        } catch (IOException | RuntimeException failure) {
            if (io.newInputFile(location).exists()) {
                throw failure instanceof IOException cause
                        ? new UncheckedIOException(cause)
                        : (RuntimeException) failure;
            }
            return null;
        }
    }

    /**
     * Deletes the table's metadata files that are older than its metadata log. Iceberg deletes each one that drops out
     * of the log, but the file of a commit that lost a race was never in it.
     */
    static int deleteOld(MaintenanceContext context, TableVersion version) {
        TableMetadata table = version.metadata();
        int logSize = table.propertyAsInt(
                TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, TableProperties.METADATA_PREVIOUS_VERSIONS_MAX_DEFAULT);
        if (table.previousFiles().size() < logSize
                || table.uuid() == null
                || !table.propertyAsBoolean(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, true)
                || !(version.io() instanceof SupportsPrefixOperations store)) {
            return 0;
        }
        long oldestKept = ReachableFiles.metadataFiles(table).stream()
                .mapToLong(location -> versionOf(location, 0))
                .min()
                .orElse(0);
        DeletionCandidates old = new DeletionCandidates(context.memoryBytes());
        int read = 0;
        for (FileInfo file : store.listPrefix(folder(table))) {
            context.checkNotStopped();
            if (isOne(file.location())
                    && versionOf(file.location(), oldestKept) < oldestKept
                    && read++ < MAX_PER_SWEEP
                    && table.uuid().equals(tableUuid(store, file.location()))) {
                old.add(file.location());
            }
        }
        return old.delete(store);
    }

    private static long versionOf(String location, long otherwise) {
        Matcher name = VERSION.matcher(FileLocations.name(location));
        return name.matches() ? Long.parseLong(name.group(1)) : otherwise;
    }
}
