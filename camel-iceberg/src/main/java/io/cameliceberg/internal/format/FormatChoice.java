package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.BodyOptions.Format;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the format of a body of bytes. The option {@code format} counts first, then the first bytes, and then
 * the label. The bytes outrank the label because a step that turns a CSV file into JSON leaves its name in the headers.
 */
public final class FormatChoice {
    private static final String SPACE = "\\uFEFF?\\s*+";

    /** Headings such as {@code [id],[name]} do not match. */
    private static final Pattern JSON =
            Pattern.compile(SPACE + "(?:\\{|\\[\\s*+(?:[{\\[\\]\"]|null|$)|null\\s*+(?:\\{|$)|$)");

    private static final Pattern JSON_OBJECT = Pattern.compile(SPACE + "(?:\\[\\s*+)?\\{\\s*+\"");

    /** Headings such as {@code <TICKER>,<DATE>} do not match, since no element ends. */
    private static final Pattern MARKUP = Pattern.compile(
            SPACE + "<(?:\\?xml|!doctype|!--|html|\\w.*?(?:</|/>))", Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    final FileSignature signature;
    private final byte[] head;
    private final BodyLabel label;
    private final BodyOptions options;

    /** Looks at the first bytes of the body, but consumes none. */
    FormatChoice(ByteWindow body, BodyLabel label, BodyOptions options) throws IOException {
        this.head = FileSignature.head(body);
        this.signature = FileSignature.of(head);
        this.label = label;
        this.options = options;
    }

    /** The short way for most messages, which needs no label: an object, or an array of them. */
    static boolean isPlainJson(ByteWindow body, BodyOptions options) throws IOException {
        if (options.format() != Format.AUTO && options.format() != Format.JSON) {
            return false;
        } else if (!body.has(2)) {
            return body.available() == 0;
        }
        byte first = body.bytes[body.position];
        return first == '{' || (first == '[' && body.bytes[body.position + 1] == '{');
    }

    public static boolean startsAsJson(byte[] head, Charset charset) {
        return JSON.matcher(new String(head, charset)).lookingAt();
    }

    Format format() {
        if (head.length == 0) {
            // An empty body has no rows, in any format.
            return Format.JSON;
        } else if (options.format() != Format.AUTO) {
            return options.format();
        } else if (signature == FileSignature.PARQUET) {
            return Format.PARQUET;
        } else if (signature == FileSignature.AVRO) {
            return Format.AVRO;
        }
        return label.saysCsv() && !startsAsJson(head, jsonCharset()) ? Format.CSV : Format.JSON;
    }

    /** Refuses a body that is called CSV and is something else. Null if it may be CSV. */
    @Nullable
    RowFault faultAsCsv() {
        Charset charset = label.csvCharset(options.csv().charset());
        String start = new String(head, Objects.requireNonNullElse(charset, StandardCharsets.UTF_8));
        String refusal = null;
        if (isOtherFormat()) {
            refusal = signature.refusal();
        } else if (MARKUP.matcher(start).lookingAt()) {
            refusal = FileSignature.XML.refusal();
        } else if (options.csv().hasHeader() && JSON_OBJECT.matcher(start).lookingAt()) {
            refusal = "the body seems to be JSON, and is refused whole. Leave format unset.";
        }
        return refusal == null ? null : new RowFault(ErrorCode.INVALID_ROW, refusal);
    }

    /** JSON is UTF-8, unless it is a file whose endpoint names another charset. */
    Charset jsonCharset() {
        return isOtherFormat() ? StandardCharsets.UTF_8 : label.jsonCharset();
    }

    private boolean isOtherFormat() {
        return signature.isCertain() && signature != FileSignature.WIDE_TEXT;
    }

    /** The endpoint's options, with the charset that holds for this body. */
    BodyOptions csvOptions() {
        BodyOptions.Csv csv = options.csv();
        Integer skipLines = csv.skipLines();
        if (label.isPart()) {
            if (csv.hasHeader() || (skipLines != null && skipLines > 0)) {
                throw new BodyFault(
                        ErrorCode.INVALID_ROW,
                        "it is a part of a CSV file that the route has split, so its first line would be taken for "
                                + (csv.hasHeader() ? "headings" : "one of skipLines")
                                + " and lost. Remove the splitter, since a file of any size is read as a stream. Or set"
                                + " header=false with columns, and send only rows.");
            }
            // A part has no title.
            skipLines = 0;
        }
        Charset charset = label.csvCharset(csv.charset());
        return new BodyOptions(
                options.format(),
                new BodyOptions.Csv(
                        charset,
                        csv.delimiter(),
                        skipLines,
                        csv.header(),
                        csv.allowsMissingCells(),
                        csv.columns(),
                        csv.spellings()),
                options.spillDirectory());
    }
}
