package io.cameliceberg;

import org.apache.camel.spi.UriParam;
import org.jspecify.annotations.Nullable;

/** The options for writes that replace stored rows, or span tables. */
public abstract class ChangeConfiguration extends UpkeepConfiguration {
    @UriParam(label = "writing", description = "Lets overwrite, overwritePartitions and replace run with no rows.")
    private boolean allowEmpty;

    @UriParam(
            label = "writing",
            description = "Lands the rows for several tables in one transaction, which only some REST catalogs offer.")
    private boolean atomicTables;

    @UriParam(
            label = "upserts",
            description =
                    "The columns that identify a row, with commas between them. By default the table's identifier fields; with Debezium, else the fields of the message's key. Simple.")
    private @Nullable String keys;

    @UriParam(
            label = "upserts",
            description =
                    "Ignores a change in which this column is less than in the stored row, or than in an earlier change of its batch.")
    private @Nullable String orderField;

    @UriParam(label = "upserts", description = "A boolean column that a delete sets, in place of removing the row.")
    private @Nullable String softDeleteField;

    @UriParam(
            label = "upserts",
            enums = "debezium",
            description = "The format of the change events that the rows come in.")
    private @Nullable String cdcFormat;

    @UriParam(
            label = "upserts",
            description = "The field of a flat record that holds c, r, u or d (insert, update or delete).")
    private @Nullable String cdcField;

    @UriParam(
            label = "upserts",
            defaultValue = "position",
            enums = "position,equality",
            description =
                    "How old rows are removed. With equality they are never looked up, but fewer engines can read the table.")
    private String deleteMode = "position";

    public boolean isAllowEmpty() {
        return allowEmpty;
    }

    public void setAllowEmpty(boolean allowEmpty) {
        this.allowEmpty = allowEmpty;
    }

    public boolean isAtomicTables() {
        return atomicTables;
    }

    public void setAtomicTables(boolean atomicTables) {
        this.atomicTables = atomicTables;
    }

    public @Nullable String getKeys() {
        return keys;
    }

    public void setKeys(@Nullable String keys) {
        this.keys = keys;
    }

    public @Nullable String getOrderField() {
        return orderField;
    }

    public void setOrderField(@Nullable String orderField) {
        this.orderField = orderField;
    }

    public @Nullable String getSoftDeleteField() {
        return softDeleteField;
    }

    public void setSoftDeleteField(@Nullable String softDeleteField) {
        this.softDeleteField = softDeleteField;
    }

    public @Nullable String getCdcFormat() {
        return cdcFormat;
    }

    public void setCdcFormat(@Nullable String cdcFormat) {
        this.cdcFormat = cdcFormat;
    }

    public @Nullable String getCdcField() {
        return cdcField;
    }

    public void setCdcField(@Nullable String cdcField) {
        this.cdcField = cdcField;
    }

    public String getDeleteMode() {
        return deleteMode;
    }

    public void setDeleteMode(String deleteMode) {
        this.deleteMode = deleteMode;
    }
}
