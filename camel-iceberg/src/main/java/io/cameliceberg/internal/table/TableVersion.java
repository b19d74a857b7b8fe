package io.cameliceberg.internal.table;

import org.apache.iceberg.BaseTable;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/** A table as the catalog last showed it, with the means to write files for it. */
public record TableVersion(TableMetadata metadata, FileIO io, LocationProvider locations) {
    /** For scans. It never changes, and takes no commit. */
    public Table asTable(String name) {
        return new BaseTable(new StaticTableOperations(metadata, io, locations), name, report -> {});
    }

    public TableVersion with(TableMetadata changed) {
        return new TableVersion(changed, io, locations);
    }
}
