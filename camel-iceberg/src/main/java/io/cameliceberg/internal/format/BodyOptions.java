package io.cameliceberg.internal.format;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The options that say how bodies of bytes are read.
 *
 * @param spillDirectory takes a stream that cannot be read from front to back
 */
public record BodyOptions(Format format, Csv csv, Path spillDirectory) {
    /** For bodies that the component has made itself, such as the rows of a dead-letter table. */
    public static final BodyOptions JSON = new BodyOptions(Format.JSON, Csv.DEFAULTS, Path.of(""));

    /**
     * The options for a stored dead letter, whose form does not depend on the body that it came from.
     *
     * @param csvSpellings null unless it is a row of CSV
     */
    public BodyOptions forLetter(@Nullable Map<String, String> csvSpellings) {
        if (csvSpellings == null) {
            return new BodyOptions(Format.AUTO, Csv.DEFAULTS, spillDirectory);
        }
        Spellings set = csv.spellings;
        Spellings spellings = new Spellings(
                set.dateFormat,
                set.timestampFormat,
                set.decimalSeparator,
                set.groupingSeparator,
                set.nullValues,
                csvSpellings);
        return new BodyOptions(
                Format.CSV,
                new Csv(StandardCharsets.UTF_8, null, 0, true, csv.allowsMissingCells, csv.columns, spellings),
                spillDirectory);
    }

    public enum Format {
        AUTO,
        JSON,
        CSV,
        PARQUET,
        AVRO
    }

    /**
     * What is null is found out from the body.
     *
     * @param columns the names in the option {@code columns}, which a file without a header goes by
     */
    public record Csv(
            @Nullable Charset charset,
            @Nullable Character delimiter,
            @Nullable Integer skipLines,
            @Nullable Boolean header,
            boolean allowsMissingCells,
            List<String> columns,
            Spellings spellings) {
        public static final Csv DEFAULTS = new Csv(null, null, null, null, false, List.of(), Spellings.NONE);

        public boolean hasHeader() {
            return header == null || header;
        }
    }

    /**
     * The options of these names, as the user wrote them.
     *
     * @param ofColumns for a dead letter, the spellings of its file
     */
    public record Spellings(
            @Nullable String dateFormat,
            @Nullable String timestampFormat,
            @Nullable String decimalSeparator,
            @Nullable String groupingSeparator,
            List<String> nullValues,
            Map<String, String> ofColumns) {
        public static final Spellings NONE = new Spellings(null, null, null, null, List.of(), Map.of());
    }
}
