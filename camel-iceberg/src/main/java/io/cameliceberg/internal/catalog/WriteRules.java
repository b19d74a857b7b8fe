package io.cameliceberg.internal.catalog;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.util.Set;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.TypeUtil;

/** What a service rules out for one table, beyond Iceberg's own rules. Each check throws {@code INVALID_OPTION}. */
public interface WriteRules {
    WriteRules NONE = new WriteRules() {};

    /** For a new table, unless the user has set {@code formatVersion}. */
    default int defaultFormatVersion() {
        return 2;
    }

    default void checkColumns(Schema schema) {}

    default void checkPartitioning(PartitionSpec spec) {}

    default void checkBranch(String branch) {}

    /** Called before rows are upserted or deleted by key. */
    default void checkDeletes(int formatVersion, boolean equality) {}

    /** Refuses what Databricks cannot read. Its catalog may accept such a commit, and then show wrong rows. */
    record Unity(TableIdentifier id) implements WriteRules {
        private static final Set<TypeID> MISSING_TYPES = Set.of(TypeID.UUID, TypeID.TIME, TypeID.FIXED);
        private static final int WITH_DELETION_VECTORS = 3;

        @Override
        public int defaultFormatVersion() {
            return WITH_DELETION_VECTORS;
        }

        @Override
        public void checkColumns(Schema schema) {
            TypeUtil.indexById(schema.asStruct()).forEach((fieldId, field) -> {
                if (MISSING_TYPES.contains(field.type().typeId())) {
                    throw refusal("has no type " + field.type() + ", which the column " + schema.findColumnName(fieldId)
                            + " would get. Declare it as string or binary in columns.");
                }
            });
        }

        @Override
        public void checkPartitioning(PartitionSpec spec) {
            for (PartitionField field : spec.fields()) {
                if (!field.transform().isIdentity()) {
                    throw refusal("partitions by plain columns only, and not by " + field.transform() + "("
                            + spec.schema().findColumnName(field.sourceId()) + "). Change partitionSpec.");
                }
            }
        }

        @Override
        public void checkBranch(String branch) {
            if (!branch.equals(SnapshotRef.MAIN_BRANCH)) {
                throw refusal("has no branches. Remove the option branch.");
            }
        }

        @Override
        public void checkDeletes(int formatVersion, boolean equality) {
            if (equality) {
                throw refusal("reads no equality deletes. Remove deleteMode.");
            }
            if (formatVersion < WITH_DELETION_VECTORS) {
                throw refusal("reads no delete files of format version 2, so it would show the old rows. Upgrade the"
                        + " table to version 3.");
            }
        }

        private IcebergException refusal(String reason) {
            return new IcebergException(
                    ErrorCode.INVALID_OPTION, "Cannot write to " + id + ": Unity Catalog " + reason);
        }
    }
}
