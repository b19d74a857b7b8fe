package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.commit.SourceFile;
import io.cameliceberg.internal.commit.SourceFile.FilePart;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Gives each dead letter an id, which it gets again when it is repeated after a crash or a redelivery. Two equal rows that
 * really came twice get two ids. Where the source cannot tell those cases apart, the letters count as two.
 */
final class LetterIds {
    private static final Pattern KAFKA_SOURCE = Pattern.compile(" offset \\d+ of \\S+-\\d+$");

    private static final Pattern ROW_NUMBER = Pattern.compile("\\b[Rr]ow (\\d+)");

    private LetterIds() {}

    /** @param exchange stands for the exchange and its redeliveries */
    static UUID of(DeadLetters.Letter letter, byte[] payload, String exchange) {
        InputMessage message = letter.message();
        String sighting = exchange + "/" + letter.number();
        List<Object> origin = message.record == null ? null : inRecord(message.record, payload, sighting);
        if (origin == null && message.filePart != null) {
            origin = inFile(message.filePart, letter.numberInMessage());
        } else if (origin == null && message.idempotencyKey != null) {
            origin = List.of("key", message.idempotencyKey, letter.number());
        }
        return hash(payload, origin == null ? List.of(sighting) : origin);
    }

    /** A split can make several exchanges of one record, so its equal rows are counted and not numbered. */
    private static @Nullable List<Object> inRecord(SourceRecord record, byte[] payload, String sighting) {
        String place = record.lastingName();
        int equalRows = place == null ? -1 : record.countEqualRows(hash(payload, List.of()), sighting);
        return place == null || equalRows < 0 ? null : List.of("record", place, equalRows);
    }

    private static List<Object> inFile(FilePart part, long row) {
        SourceFile file = part.file();
        SourceFile.FileVersion version = file.version();
        return List.of(
                "file",
                file.folder().id(),
                file.name(),
                version.size(),
                version.modified(),
                version.checksum(),
                part.series(),
                part.index(),
                row);
    }

    /**
     * What a stored letter is known by. Someone may have mended a copy of it, so its payload counts too.
     *
     * <p>A letter with no id is the same as another from the same Kafka record with the same row number in its message.
     * Other sources name no single message, so there the time must be equal too.
     */
    static UUID ofStored(
            @Nullable String id, byte[] payload, String source, String message, @Nullable Object rejectedAt) {
        if (id != null) {
            return hash(payload, List.of(id));
        }
        return KAFKA_SOURCE.matcher(source).find()
                ? hash(payload, List.of(source, rowNumberIn(message)))
                : hash(payload, List.of(source, message, String.valueOf(rejectedAt)));
    }

    private static String rowNumberIn(String message) {
        Matcher number = ROW_NUMBER.matcher(message);
        return number.find() ? number.group(1) : message;
    }

    private static UUID hash(byte[] payload, List<Object> parts) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            for (Object part : parts) {
                String text = part.toString();
                digest.update((text.length() + ":" + text).getBytes(StandardCharsets.UTF_8));
            }
            ByteBuffer hash = ByteBuffer.wrap(digest.digest(payload));
            return new UUID(hash.getLong(), hash.getLong());
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every JDK has SHA-256", e);
        }
    }
}
