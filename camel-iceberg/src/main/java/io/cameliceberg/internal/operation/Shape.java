package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.parquet.FileLayout;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.schema.SchemaDraft;
import io.cameliceberg.internal.table.TableVersion;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;

/** What a table's files look like for a while. Rows of one shape can share a file; a shape equals only itself. */
public final class Shape {

    /** The producers' schemas that are known to add nothing to this one. */
    public final Set<WriterSchema> covered =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    /** The schemas of source tables whose columns are known to match these by name, and whether renames were followed. */
    public final Map<WriterSchema, Boolean> matched = Collections.synchronizedMap(new WeakHashMap<>());

    final String table;
    public final PartitionSpec spec;
    public final boolean managed;

    private final String tableUuid;
    private final Schema schema;
    private final FileLayout layout;

    private volatile TableMetadata lastFitted;

    public Shape(String table, TableVersion version, WriteOptions options) {
        this.table = table;
        this.tableUuid = version.metadata().uuid();
        this.schema = version.metadata().schema();
        this.layout = FileLayout.of(table, version.metadata(), version.io(), version.locations(), options);
        this.spec = version.metadata().spec();
        this.managed = SchemaDraft.isManaged(version.metadata());

        this.lastFitted = version.metadata();
    }

    public String tableUuid() {
        return tableUuid;
    }

    public Schema schema() {
        return schema;
    }

    public FileLayout layout() {
        return layout;
    }

    @SuppressWarnings("ReferenceEquality")
    public boolean fits(TableMetadata metadata) {
        if (metadata != lastFitted && (!layout.fits(metadata) || managed != SchemaDraft.isManaged(metadata))) {
            return false;
        }
        lastFitted = metadata;
        return true;
    }
}
