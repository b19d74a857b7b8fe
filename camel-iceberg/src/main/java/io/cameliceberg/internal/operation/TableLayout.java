package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.parquet.FileLayout;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.schema.SchemaDraft;
import io.cameliceberg.internal.table.TableVersion;
import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The schema, partitioning and file layout of a table, for as long as none of them changes. It holds what is costly to
 * derive from them, so exchanges share one instance. Only rows of the same instance share a file.
 */
public final class TableLayout {
    private static final AtomicLong IDS = new AtomicLong();

    /** The schemas of message producers that are known to need no new column here. */
    public final Set<WriterSchema> covered =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    /**
     * The schemas of source tables whose columns are known to match these by name. The value tells whether renamed
     * columns were followed.
     */
    public final Map<WriterSchema, Boolean> matched = Collections.synchronizedMap(new WeakHashMap<>());

    public final PartitionSpec spec;
    public final boolean managed;
    public final int columnCount;

    /** Lets the pool of row writers tell layouts apart without keeping them alive. */
    final long id = IDS.incrementAndGet();

    final String table;

    /** Whether its rows are written with {@code _rescued} for all that does not fit, whatever the endpoint's options. */
    final boolean rescuesAll;

    private final String tableUuid;
    private final Schema schema;
    private final FileLayout files;
    private final WriteOptions options;

    /** Weak, since a batch keeps an outdated layout alive, and must not keep a whole version of the table with it. */
    private volatile WeakReference<TableMetadata> lastFitted;

    private volatile @Nullable TableLayout rescuingAll;

    public TableLayout(String table, TableVersion version, WriteOptions options) {
        this.rescuesAll = false;
        this.table = table;
        this.tableUuid = version.metadata().uuid();
        this.schema = version.metadata().schema();
        this.files = FileLayout.of(table, version.metadata(), version.io(), version.locations(), options);
        this.columnCount = SchemaDraft.columnCount(schema.asStruct());
        this.options = options;
        this.spec = version.metadata().spec();
        this.managed = SchemaDraft.isManaged(version.metadata());

        this.lastFitted = new WeakReference<>(version.metadata());
    }

    private TableLayout(TableLayout plain) {
        this.rescuesAll = true;
        this.table = plain.table;
        this.tableUuid = plain.tableUuid;
        this.schema = plain.schema;
        this.files = plain.files;
        this.columnCount = plain.columnCount;
        this.options = plain.options;
        this.spec = plain.spec;
        this.managed = plain.managed;
        this.lastFitted = plain.lastFitted;
    }

    /** The same layout, for rows that nobody could be told were bad. It has row writers and files of its own. */
    public TableLayout rescuingAll() {
        TableLayout twin = rescuesAll ? this : rescuingAll;
        if (twin == null) {
            twin = new TableLayout(this);
            rescuingAll = twin;
        }
        return twin;
    }

    public String tableUuid() {
        return tableUuid;
    }

    public Schema schema() {
        return schema;
    }

    public FileLayout files() {
        return files;
    }

    public WriteOptions options() {
        return options;
    }

    /** Whether this is still the layout of that version of the table. */
    @SuppressWarnings("ReferenceEquality")
    public boolean fits(TableMetadata metadata) {
        if (metadata == lastFitted.get()) {
            return true;
        }
        if (!files.fits(metadata) || managed != SchemaDraft.isManaged(metadata)) {
            return false;
        }
        lastFitted = new WeakReference<>(metadata);
        return true;
    }
}
