package io.cameliceberg.internal.format;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Recognizes, by its first bytes, a body that is not JSON, so that the error can say what it is and how to load it.
 */
enum FileSignature {
    GZIP("a gzip file", Cure.UNPACK, "\\x1f\\x8b"),
    ZSTD("a zstd file", Cure.UNPACK, "\\x28\\xb5\\x2f\\xfd"),
    ZIP("a zip file or an Excel workbook", Cure.UNPACK, "PK\\x03\\x04"),
    ARCHIVE("a bzip2, xz or tar file", Cure.UNPACK, "BZh\\d1AY|\\xfd7zXZ|.{257}ustar[\\x00 ]"),
    PARQUET(
            "a Parquet file",
            "Add it to the table with Spark's or PyIceberg's add_files, or convert it to JSON",
            "PAR[1E]\\x15"),
    AVRO("an Avro file", "Read it with Avro's DataFileStream, and send that", "Obj\\x01"),
    PDF("a PDF file", Cure.SEND_JSON, "%PDF-"),
    WIDE_TEXT("UTF-16 or UTF-32 text", "Convert it to UTF-8 first", "\\xff\\xfe|\\xfe\\xff|(?:[\\t-~]\\x00){4}"),
    XML_DOCUMENT("XML or HTML", Cure.UNMARSHAL, Start.SPACE + "<(?:\\?xml|!(?i)doctype)"),
    XML("XML or HTML", Cure.UNMARSHAL, Start.SPACE + "<[\\w!]"),
    JSON("JSON in which no row is a well-formed object", "Mend its producer", Start.SPACE + "(?:\\{|\\[\\s*[{\\[\"])"),
    BINARY("binary data", "Unmarshal it first or, if it has a schema id, set schemaRegistryUrl", ".*?[\\x00-\\x08]"),
    /** Two lines in a row hold the same separator. */
    CSV(
            "CSV",
            "Put unmarshal().csv() with useOrderedMaps before the endpoint",
            "[^\\n]*?([,;|\\t])[^\\n]*+\\n[^\\n]*?\\1"),
    TEXT("plain text", Cure.SEND_JSON, "");

    private static final int SAMPLE_BYTES = 2048;
    private static final int MAX_TEXT_LINES_PER_ROW = 100;
    private static final List<FileSignature> WITHOUT_PROOF = List.of(XML, BINARY, CSV);

    private static final class Cure {
        static final String UNPACK = "Unpack it first";
        static final String UNMARSHAL = "Unmarshal it to maps first, as with jacksonXml";
        static final String SEND_JSON = "Send JSON objects";
    }

    private static final class Start {
        /** A byte order mark and white space, before the content. */
        static final String SPACE = "(?:\\xef\\xbb\\xbf)?\\s*";
    }

    final String description;
    private final String cure;
    private final Pattern start;

    FileSignature(String description, String cure, String start) {
        this.description = description;
        this.cure = cure;
        this.start = Pattern.compile(start, Pattern.DOTALL);
    }

    String cure(byte[] head) {
        Matcher csv = start.matcher(sample(head));
        return this == CSV && csv.lookingAt() && !csv.group(1).equals(",")
                ? cure + ", and set its "
                        + MalformedCsvRow.delimiterTo(csv.group(1).charAt(0))
                : cure;
    }

    private static String sample(byte[] head) {
        return new String(head, 0, Math.min(head.length, SAMPLE_BYTES), StandardCharsets.ISO_8859_1);
    }

    static FileSignature of(byte[] head) {
        String bytes = sample(head);
        return Arrays.stream(values())
                .filter(format -> format.start.matcher(bytes).lookingAt())
                .findFirst()
                .orElseThrow();
    }

    /** Whether the first bytes prove the format, as those of gzip do. Such a body has no rows, whatever follows. */
    boolean isCertain() {
        return this != JSON && this != TEXT && !WITHOUT_PROOF.contains(this);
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
