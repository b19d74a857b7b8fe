package io.cameliceberg;

import org.apache.camel.spi.StateRepository;
import org.apache.camel.spi.UriParam;
import org.jspecify.annotations.Nullable;

/** The options for reading, tailing and dropping tables. */
public abstract class ReadConfiguration extends CatalogConfiguration {
    @UriParam(
            label = "reading",
            description = "The rows to read, tail or overwrite, such as: country = 'DE' and status = :#status.")
    private @Nullable String filter;

    @UriParam(
            label = "reading",
            description = "The columns to read, in this order, such as: id, customer.name. By default all.")
    private @Nullable String select;

    @UriParam(label = "reading", description = "The most rows to read.")
    private @Nullable String limit;

    @UriParam(
            label = "reading",
            defaultValue = "true",
            description = "Whether filter and select must spell a column in its own letter case.")
    private boolean caseSensitive = true;

    @UriParam(label = "reading", description = "Reads the table as it was at this snapshot. Simple.")
    private @Nullable String snapshotId;

    @UriParam(
            label = "reading",
            description = "Reads the table as it was at this time, such as 2026-03-01T12:00:00Z. Simple.")
    private @Nullable String asOf;

    @UriParam(label = "reading", description = "Reads the table as it was at this tag.")
    private @Nullable String tag;

    @UriParam(
            label = "reading",
            description = "Reads a table that is in no catalog: the location of a metadata file, or its name in the"
                    + " table's metadata folder under warehouse.")
    private @Nullable String metadataFile;

    @UriParam(
            label = "reading",
            defaultValue = "list",
            enums = "list,iterator,jsonLines,csv",
            description = "The body of a read or a tail: a list or an iterator of maps, or a stream of text.")
    private String outputType = "list";

    @UriParam(
            label = "reading",
            description = "In CSV, puts an apostrophe before text that a spreadsheet would run as a formula. It "
                    + "touches only headings and string columns. Set it to false for CSV that a program reads.",
            defaultValue = "true")
    private boolean escapeFormulas = true;

    @UriParam(
            label = "reading",
            defaultValue = "earliest",
            enums = "earliest,latest",
            description = "Where a tail with no stored position begins: with all the rows that the table has, or "
                    + "after them.")
    private String startFrom = "earliest";

    @UriParam(
            label = "reading",
            defaultValue = "10000",
            description =
                    "The most rows in one exchange of a tail; 0 for as many as its share of maxBufferBytes " + "holds.")
    private int maxRowsPerExchange = 10000;

    @UriParam(
            label = "reading",
            description =
                    "The bean that stores a tail's position. A route that writes to a table needs none, since the position is stored with the rows.")
    private @Nullable StateRepository<String, String> stateRepository;

    @UriParam(
            label = "reading",
            defaultValue = "fail",
            enums = "fail,skip",
            description = "What a tail does at a snapshot that overwrites or deletes rows.")
    private String onChange = "fail";

    @UriParam(label = "reading", description = "With dropTable: also deletes the table's files.")
    private boolean purge;

    public @Nullable String getFilter() {
        return filter;
    }

    public void setFilter(@Nullable String filter) {
        this.filter = filter;
    }

    public @Nullable String getSelect() {
        return select;
    }

    public void setSelect(@Nullable String select) {
        this.select = select;
    }

    public @Nullable String getLimit() {
        return limit;
    }

    public void setLimit(@Nullable String limit) {
        this.limit = limit;
    }

    public boolean isCaseSensitive() {
        return caseSensitive;
    }

    public void setCaseSensitive(boolean caseSensitive) {
        this.caseSensitive = caseSensitive;
    }

    public @Nullable String getSnapshotId() {
        return snapshotId;
    }

    public void setSnapshotId(@Nullable String snapshotId) {
        this.snapshotId = snapshotId;
    }

    public @Nullable String getAsOf() {
        return asOf;
    }

    public void setAsOf(@Nullable String asOf) {
        this.asOf = asOf;
    }

    public @Nullable String getTag() {
        return tag;
    }

    public void setTag(@Nullable String tag) {
        this.tag = tag;
    }

    public @Nullable String getMetadataFile() {
        return metadataFile;
    }

    public void setMetadataFile(@Nullable String metadataFile) {
        this.metadataFile = metadataFile;
    }

    public String getOutputType() {
        return outputType;
    }

    public void setOutputType(String outputType) {
        this.outputType = outputType;
    }

    public boolean isEscapeFormulas() {
        return escapeFormulas;
    }

    public void setEscapeFormulas(boolean escapeFormulas) {
        this.escapeFormulas = escapeFormulas;
    }

    public String getStartFrom() {
        return startFrom;
    }

    public void setStartFrom(String startFrom) {
        this.startFrom = startFrom;
    }

    public int getMaxRowsPerExchange() {
        return maxRowsPerExchange;
    }

    public void setMaxRowsPerExchange(int maxRowsPerExchange) {
        this.maxRowsPerExchange = maxRowsPerExchange;
    }

    public @Nullable StateRepository<String, String> getStateRepository() {
        return stateRepository;
    }

    public void setStateRepository(@Nullable StateRepository<String, String> stateRepository) {
        this.stateRepository = stateRepository;
    }

    public String getOnChange() {
        return onChange;
    }

    public void setOnChange(String onChange) {
        this.onChange = onChange;
    }

    public boolean isPurge() {
        return purge;
    }

    public void setPurge(boolean purge) {
        this.purge = purge;
    }
}
