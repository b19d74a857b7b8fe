package io.cameliceberg.internal.format;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/** Recognizes a body by its first bytes: to choose its reader, or so that the error can say what it is and how to load it. */
enum FileSignature {
    GZIP("a gzip file", Cure.UNPACK, "\\x1f\\x8b"),
    /** Some writers start with a frame that holds no data. */
    ZSTD("a zstd file", Cure.UNPACK, "\\x28\\xb5\\x2f\\xfd|[\\x50-\\x5f]\\x2a\\x4d\\x18"),
    /** The old Excel format, or a zip file whose first entry is a part of an xlsx or ods file. */
    WORKBOOK(
            "a workbook or another office document",
            "Save each sheet as CSV UTF-8, and send that",
            "\\xd0\\xcf\\x11\\xe0|PK\\x03\\x04.{26}(?:\\[Content_Types]\\.xml|_rels/|docProps/|xl/|customXml/"
                    + "|Configurations2/|META-INF/manifest\\.xml|mimetype(?![\\w-]*\\.))"),
    ZIP("a zip file", Cure.UNPACK, "(?:PK00|PK\\x07\\x08)?PK\\x03\\x04|PK\\x05\\x06"),
    OTHER_ARCHIVE(
            "a bzip2, xz, lz4, 7z, rar or tar file",
            "Unpack it first, or pack it with gzip, zstd or zip alone",
            "BZh\\d1AY|\\xfd7zXZ|\\x04\\x22\\x4d\\x18|7z\\xbc\\xaf|Rar!\\x1a|.{257}ustar[\\x00 ]"),
    PARQUET("a Parquet file", Cure.UNSET_FORMAT, "PAR[1E](?:\\x15|.{0,3}\\x00)"),
    AVRO("an Avro file", Cure.UNSET_FORMAT, "Obj\\x01"),
    PDF("a PDF file", Cure.SEND_ROWS, "%PDF-"),
    WIDE_TEXT(
            "UTF-16 or UTF-32 text",
            "For CSV, set format=csv and charset. Convert JSON to UTF-8 first",
            "\\xff\\xfe|\\xfe\\xff|(?:[\\t-~]\\x00){4}"),
    XML_DOCUMENT("XML or HTML", Cure.UNMARSHAL, Start.SPACE + "<(?:\\?xml|!(?i)doctype)"),
    XML("XML or HTML", Cure.UNMARSHAL, Start.SPACE + "<[\\w!]"),
    JSON("JSON in which no row is a well-formed object", "Mend its producer", Start.SPACE + "(?:\\{|\\[\\s*[{\\[\"])"),
    BINARY("binary data", "Unmarshal it first or, if it has a schema id, set schemaRegistryUrl", ".*?[\\x00-\\x08]"),
    /** Two lines in a row hold the same separator. */
    CSV(
            "CSV",
            "Set format=csv, or send it with a file name that ends in .csv or the Content-Type text/csv",
            "[^\\r\\n]*?([,;|\\t])[^\\r\\n]*+[\\r\\n]++[^\\r\\n]*?\\1"),
    TEXT("plain text", "Send JSON objects or, if it is CSV, set format=csv", "");

    private static final int SAMPLE_BYTES = 2048;
    private static final int MAX_TEXT_LINES_PER_ROW = 100;
    private static final List<FileSignature> WITHOUT_PROOF = List.of(XML, BINARY, CSV);

    private static final class Cure {
        static final String UNPACK = "Unpack it first";
        static final String UNSET_FORMAT = "Leave format unset";
        static final String UNMARSHAL = "Unmarshal it to maps first, as with jacksonXml";
        static final String SEND_ROWS = "Send JSON, CSV, Parquet or Avro";
    }

    private static final class Start {
        /** A byte order mark and white space, before the content. */
        static final String SPACE = "(?:\\xef\\xbb\\xbf)?\\s*";
    }

    private final String description;
    private final String cure;
    private final Pattern start;

    FileSignature(String description, String cure, String start) {
        this.description = description;
        this.cure = cure;
        this.start = Pattern.compile(start, Pattern.DOTALL);
    }

    /** Says what the body is, and what to do. */
    String refusal() {
        return "the body seems to be " + description + ", and is refused whole. " + cure + ".";
    }

    /** The bytes that {@link #of} goes by. It consumes none. */
    static byte[] head(ByteWindow body) throws IOException {
        int length = body.has(SAMPLE_BYTES) ? SAMPLE_BYTES : body.available();
        return Arrays.copyOfRange(body.bytes, body.position, body.position + length);
    }

    static FileSignature of(byte[] head) {
        String bytes = new String(head, 0, Math.min(head.length, SAMPLE_BYTES), StandardCharsets.ISO_8859_1);
        return Arrays.stream(values())
                .filter(format -> format.start.matcher(bytes).lookingAt())
                .findFirst()
                .orElseThrow();
    }

    /** Whether it is unpacked, and its content read. */
    boolean isArchive() {
        return this == GZIP || this == ZSTD || this == ZIP;
    }

    /** False if the first bytes look like another format, such as CSV or gzip. */
    boolean mayBeJson() {
        return this == JSON || this == TEXT;
    }

    /** Whether the first bytes prove the format, as those of gzip do. Such a body has no rows, whatever follows. */
    boolean isCertain() {
        return !mayBeJson() && !WITHOUT_PROOF.contains(this);
    }

    /**
     * Whether the objects in such a body are rows, as in JSON Lines under a title. If they are few, they only happen to
     * parse, as a line of a CSV cell may.
     *
     * @param otherLines those that neither parse nor start with a brace
     */
    boolean holdsRows(long objects, long otherLines) {
        return !isCertain()
                && objects > 0
                && otherLines <= objects * (WITHOUT_PROOF.contains(this) ? 1 : MAX_TEXT_LINES_PER_ROW);
    }
}
