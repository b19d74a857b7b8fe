package io.cameliceberg.internal.format;

import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The options that say how bodies of bytes are read.
 *
 * @param spillDirectory takes a stream that cannot be read from front to back
 */
public record BodyOptions(Format format, Csv csv, Path spillDirectory) {
    /** For bodies that the component has made itself, and for the keys of records. */
    public static final BodyOptions JSON = new BodyOptions(Format.JSON, Csv.DEFAULTS, Path.of(""));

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
            boolean hasHeader,
            List<String> columns,
            Spellings spellings) {
        public static final Csv DEFAULTS = new Csv(null, null, null, true, List.of(), Spellings.NONE);
    }

    /** The options of these names, as the user wrote them. */
    public record Spellings(
            @Nullable String dateFormat,
            @Nullable String timestampFormat,
            @Nullable String decimalSeparator,
            @Nullable String groupingSeparator,
            List<String> nullValues) {
        public static final Spellings NONE = new Spellings(null, null, null, null, List.of());
    }
}
