package io.cameliceberg.internal.commit;

import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Data files that land together or not at all. They may have different partition specs.
 *
 * @param tableUuid of the table that they were written for
 * @param offsets the source offsets that move with them
 * @param marks of the source files that its batch holds rows of; the appends of one batch share them
 * @param schemas those that the files were written with, if the table may have another by now
 */
public record Append(
        String tableUuid,
        List<DataFile> files,
        @Nullable IdempotencyKey key,
        List<OffsetUpdate> offsets,
        List<MarkUpdate> marks,
        List<Schema> schemas) {

    public Append {
        files = List.copyOf(files);
        offsets = List.copyOf(offsets);
    }

    public Append(String tableUuid, List<DataFile> files, @Nullable IdempotencyKey key) {
        this(tableUuid, files, key, List.of(), List.of(), List.of());
    }

    /** Whether it moves a source's stored offset or position, and so can be fenced. */
    public boolean movesSource() {
        return !offsets.isEmpty();
    }
}
