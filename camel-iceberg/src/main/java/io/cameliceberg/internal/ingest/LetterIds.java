package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.commit.SourceFile;
import io.cameliceberg.internal.commit.SourceFile.FilePart;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Gives each dead letter an id, which it gets again when it is repeated after a crash or a redelivery. Two equal rows that
 * really came twice get two ids. Where the source cannot tell those cases apart, the letters count as two.
 */
final class LetterIds {
    /** In the id of a file's letter, the {@linkplain SourceFile.Placement#arrival arrival} of the file follows it. */
    private static final char BEFORE_ARRIVAL = '@';

    /**
     * What a stored letter is known by.
     *
     * @param id equal for the copies of a letter
     * @param arrival as the id, but it differs for a file that was moved out of its folder and back
     * @param rejectedAt milliseconds since the epoch; 0 if the letter does not say
     */
    record Identity(UUID id, UUID arrival, long rejectedAt) {}

    private LetterIds() {}

    /** @param exchange stands for the exchange and its redeliveries */
    static String of(DeadLetters.Letter letter, byte[] payload, String exchange) {
        InputMessage message = letter.message();
        String sighting = exchange + "/" + letter.number();
        List<Object> origin = message.record == null ? null : inRecord(message.record, payload, sighting);
        if (origin == null && message.filePart != null) {
            SourceFile.Placement placement = message.filePart.file().placement();
            UUID id = hash(payload, inFile(message.filePart, placement.inode(), letter.numberInMessage()));
            return id.toString() + BEFORE_ARRIVAL + placement.arrival();
        } else if (origin == null && message.idempotencyKey != null) {
            origin = List.of("key", message.idempotencyKey, letter.number());
        }
        return hash(payload, origin == null ? List.of(sighting) : origin).toString();
    }

    /** A split can make several exchanges of one record, so its equal rows are counted and not numbered. */
    private static @Nullable List<Object> inRecord(SourceRecord record, byte[] payload, String sighting) {
        String place = record.lastingName();
        int equalRows = place == null ? -1 : record.countEqualRows(hash(payload, List.of()), sighting);
        return place == null || equalRows < 0 ? null : List.of("record", place, equalRows);
    }

    private static List<Object> inFile(FilePart part, long inode, long row) {
        SourceFile file = part.file();
        SourceFile.FileVersion version = file.version();
        return List.of(
                "file",
                file.folder().id(),
                file.name(),
                inode,
                version.size(),
                version.modified(),
                version.checksum(),
                part.series(),
                part.index(),
                row);
    }

    /**
     * Someone may have mended a copy of a stored letter, so its payload counts too.
     *
     * <p>A letter with no id is known by its other columns, which serves only to remove it once it has landed. It is never
     * taken for a repeat: the equal parts of a split Kafka record have the same offset and row number, as a repeat has.
     */
    static Identity ofStored(
            @Nullable String id, byte[] payload, String source, String message, @Nullable Object rejectedAt) {
        long time = rejectedAt instanceof OffsetDateTime at ? at.toInstant().toEpochMilli() : 0;
        UUID whole = hash(payload, id == null ? List.of(source, message, String.valueOf(rejectedAt)) : List.of(id));
        if (id == null || id.indexOf(BEFORE_ARRIVAL) < 0) {
            return new Identity(whole, whole, time);
        }
        return new Identity(hash(payload, List.of(id.substring(0, id.indexOf(BEFORE_ARRIVAL)))), whole, time);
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
