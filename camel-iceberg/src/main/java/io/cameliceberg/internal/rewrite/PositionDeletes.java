package io.cameliceberg.internal.rewrite;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.CommitFiles;
import io.cameliceberg.internal.parquet.FileLayout;
import io.cameliceberg.internal.table.TableVersion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.DVFileWriter;
import org.apache.iceberg.deletes.Deletes;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.util.ContentFileUtil;

/**
 * Deletes rows by their positions: with a position delete file for each data file in v2, and with deletion vectors in
 * v3. Each takes in the earlier deletes of its data file, so that a data file never has more than one of ours. An
 * instance serves one thread, and one attempt to commit against the version that it was made with.
 */
public final class PositionDeletes {
    /** The delete files that one snapshot must add and remove. */
    public record Change(List<DeleteFile> added, List<DeleteFile> replaced) {
        /** Of the new files. Deletion vectors share one. */
        public Set<String> locations() {
            return added.stream().map(DeleteFile::location).collect(Collectors.toSet());
        }
    }

    private record Target(DataFile file, List<DeleteFile> present, PositionDeleteIndex positions) {}

    private final TableVersion table;
    private final Map<String, Target> targets = new LinkedHashMap<>();
    private final List<String> begun = new ArrayList<>();
    private final UUID name = UUID.randomUUID();

    public PositionDeletes(TableVersion table) {
        this.table = table;
    }

    /** The positions to delete from a file of the table, for the caller to add to. */
    public PositionDeleteIndex in(FileScanTask task) {
        return in(task.file(), task.deletes());
    }

    /** @param present the delete files that apply to it now; none for a file that the same commit adds */
    public PositionDeleteIndex in(DataFile file, List<DeleteFile> present) {
        return targets.computeIfAbsent(file.location(), location -> new Target(file, present, noPositions()))
                .positions();
    }

    /** Writes the files, once. If it throws, it has deleted them; what a store throws is the caller's to explain. */
    public Change write() {
        int version = table.metadata().formatVersion();
        List<Target> changed = targets.values().stream()
                .filter(target -> target.positions().isNotEmpty())
                .toList();
        if (changed.isEmpty()) {
            return new Change(List.of(), List.of());
        }
        if (version < 2) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot delete rows from the table at " + table.metadata().location()
                            + ": format version 1 has no delete files. Upgrade it to version 2.");
        }
        try {
            List<DeleteFile> replaced = new ArrayList<>();
            for (Target target : changed) {
                List<DeleteFile> own = target.present().stream()
                        .filter(ContentFileUtil::isFileScoped)
                        .toList();
                // Readers ignore position delete files beside a vector, so it must repeat even the shared ones.
                read(table.io(), target.file(), version == 2 ? own : target.present())
                        .forEach(target.positions()::delete);
                replaced.addAll(own);
            }
            return new Change(version == 2 ? writeFiles(changed) : writeVectors(changed), replaced);
        } catch (IOException e) {
            CommitFiles.delete(table.io(), begun);
            throw new UncheckedIOException(e);
        } catch (RuntimeException | Error e) {
            CommitFiles.delete(table.io(), begun);
            throw e;
        }
    }

    /** The positions that some delete files remove from a data file. Equality deletes are passed over. */
    public static PositionDeleteIndex read(FileIO io, DataFile file, List<DeleteFile> deletes) {
        List<DeleteFile> byPosition = deletes.stream()
                .filter(delete -> delete.content() == FileContent.POSITION_DELETES)
                .toList();
        return byPosition.isEmpty()
                ? PositionDeleteIndex.empty()
                : new BaseDeleteLoader(io::newInputFile, null).loadPositionDeletes(byPosition, file.location());
    }

    /** An empty bitmap that can be added to. */
    static PositionDeleteIndex noPositions() {
        return Deletes.toPositionIndex(CloseableIterable.empty());
    }

    private List<DeleteFile> writeFiles(List<Target> changed) throws IOException {
        List<DeleteFile> files = new ArrayList<>();
        PositionDelete<Record> row = PositionDelete.create();
        for (Target target : changed) {
            DataFile data = target.file();
            String location = FileLayout.newLocation(
                    table.locations(), spec(data), data.partition(), name + "-" + begun.size() + "-deletes.parquet");
            PositionDeleteWriter<Record> writer = FormatModelRegistry.<Record>positionDeleteWriteBuilder(
                            FileFormat.PARQUET, EncryptedFiles.plainAsEncryptedOutput(begin(location)))
                    .setAll(table.metadata().properties())
                    .metricsConfig(MetricsConfig.forPositionDelete())
                    .spec(spec(data))
                    .partition(data.partition())
                    .overwrite()
                    .build();
            try (writer) {
                target.positions().forEach(position -> writer.write(row.set(data.location(), position)));
            }
            files.add(FileMetadata.deleteFileBuilder(spec(data))
                    .copy(writer.toDeleteFile())
                    .withReferencedDataFile(data.location())
                    .build());
        }
        return files;
    }

    private List<DeleteFile> writeVectors(List<Target> changed) throws IOException {
        OutputFile output = begin(table.locations().newDataLocation(name + "-deletes.puffin"));
        DVFileWriter writer = Deletes.writeDVs(EncryptedFiles.plainAsEncryptedOutput(output), location -> null);
        try (writer) {
            for (Target target : changed) {
                DataFile data = target.file();
                writer.delete(data.location(), target.positions(), spec(data), data.partition());
            }
        }
        return writer.result().deleteFiles();
    }

    private OutputFile begin(String location) {
        begun.add(location);
        return table.io().newOutputFile(location);
    }

    private PartitionSpec spec(DataFile file) {
        return table.metadata().spec(file.specId());
    }
}
