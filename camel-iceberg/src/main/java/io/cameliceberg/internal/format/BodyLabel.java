package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a message says about its body, beside the bytes. A step may have changed the body since, so the bytes count first.
 *
 * @param charset the exchange's, which a file endpoint sets
 * @param isPart whether a splitter has cut the body out of a longer text
 */
public record BodyLabel(
        @Nullable String fileName,
        @Nullable String contentType,
        @Nullable String charset,
        Origin origin,
        boolean isPart) {
    public static final BodyLabel NONE = new BodyLabel(null, null, null, Origin.BYTES, false);

    private static final Pattern CSV_NAME = Pattern.compile("(?is).*\\.[ct]sv(?:\\.(?:gz|gzip|zst|zstd|zip))*");

    /** A browser on Windows uploads CSV with Excel's type. A real workbook shows in its first bytes. */
    private static final Pattern CSV_TYPE = Pattern.compile("(?is)\\s*(?:text|application)/(?:x-)?"
            + "(?:[ct]sv|(?:comma|tab)-separated-values|vnd\\.ms-excel)\\s*(?:;.*)?");

    private static final Pattern CHARSET = Pattern.compile("(?i);\\s*charset\\s*=\\s*[\"']?([^\\s;\"']+)");

    /** Where the bytes of a body are from, which decides their encoding. */
    public enum Origin {
        /** A file as it is stored. Even JSON is then in the exchange's charset. */
        FILE,
        /** Java text, whose bytes are UTF-8 whatever it was decoded from. */
        TEXT,
        /** Anything else. JSON is UTF-8, since a step may have made it. */
        BYTES
    }

    /** Text or bytes in a list, which may be the lines or cells of the file that the headers name. */
    static BodyLabel ofElement(boolean isText) {
        return new BodyLabel(null, null, null, isText ? Origin.TEXT : Origin.BYTES, true);
    }

    public static boolean isCsvName(@Nullable String name) {
        return name != null && CSV_NAME.matcher(name).matches();
    }

    boolean saysCsv() {
        return isCsvName(fileName)
                || (contentType != null && CSV_TYPE.matcher(contentType).matches());
    }

    /** The label of an entry of this zip file. One with no extension, as from a pipe, goes by the zip file's name. */
    BodyLabel ofEntry(@Nullable String name) {
        boolean hasExtension = name != null && name.lastIndexOf('.') > name.lastIndexOf('/');
        return new BodyLabel(hasExtension ? name : fileName, null, charset, Origin.FILE, false);
    }

    /** The label of what this gzip or zstd file unpacks to. Gzip may store the name that it had. */
    BodyLabel ofUnpacked(@Nullable String storedName) {
        return new BodyLabel(isCsvName(storedName) ? storedName : fileName, contentType, charset, Origin.FILE, false);
    }

    public Charset jsonCharset() {
        return origin == Origin.FILE && charset != null ? named(charset) : StandardCharsets.UTF_8;
    }

    /** Null if neither the option {@code charset} nor the message names one. */
    @Nullable
    Charset csvCharset(@Nullable Charset option) {
        if (origin == Origin.TEXT) {
            return StandardCharsets.UTF_8;
        } else if (option != null) {
            return option;
        } else if (charset != null) {
            return named(charset);
        }
        Matcher parameter = CHARSET.matcher(contentType == null ? "" : contentType);
        return parameter.find() ? named(parameter.group(1)) : null;
    }

    private static Charset named(String name) {
        try {
            return Charset.forName(name);
        } catch (IllegalArgumentException unknown) {
            throw new BodyFault(
                    ErrorCode.INVALID_ROW,
                    "its message names the encoding " + Excerpts.of(name) + ", which Java does not know. Set charset.");
        }
    }
}
