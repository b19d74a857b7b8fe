package io.cameliceberg.internal.format;

import java.nio.charset.Charset;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What a message says about its body, beside the bytes. */
public record BodyLabel(
        @Nullable String fileName,
        @Nullable String contentType,
        @Nullable Charset charset) {
    public static final BodyLabel NONE = new BodyLabel(null, null, null);

    boolean saysCsv() {
        return (fileName != null && fileName.toLowerCase(Locale.ROOT).matches(".*\\.[ct]sv"))
                || (contentType != null && contentType.startsWith("text/csv"));
    }
}
