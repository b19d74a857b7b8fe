package io.cameliceberg.internal.ingest;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.OffsetUpdate;
import io.cameliceberg.internal.format.BodyFault;
import io.cameliceberg.internal.format.BodyOptions;
import io.cameliceberg.internal.format.BodyReader;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.RowShape;
import io.cameliceberg.internal.memory.TempFile;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.operation.WriteOperation;
import io.cameliceberg.internal.syntax.Partitioning;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.Function;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * The exchange of one attempt at a {@link Replay}. It makes a message of each stored letter, and takes the place of the dead
 * letters, so that it learns which fail again. Before the commit it lists the ids of all others in a file.
 *
 * <p>The exchange's thread uses it first, and then the commit's.
 */
final class ReplayedLetters implements Iterator<InputMessage>, DeadLetters, Closeable {
    private static final int MAX_ERRORS = 10;
    private static final String NOT_AS_SENT =
            "its column was retyped while it waited for its commit, so it holds the row"
                    + " as it would have been stored, and not as it was sent. Send that change again, and delete the letter.";
    private static final ObjectReader ADDED_FIELDS = new ObjectMapper()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .readerForMapOf(Object.class);
    private static final ObjectReader SPELLINGS = new ObjectMapper().readerForMapOf(String.class);

    /**
     * Where the letters go.
     *
     * @param request see {@link Replay}
     * @param failures gives an error code to what the storage of the dead-letter table throws
     */
    record Target(
            String table,
            InputMessage request,
            OffsetUpdate receipt,
            OutputFile idsFile,
            Function<Throwable, IcebergException> failures) {}

    private final CloseableIterable<StoredLetters.Letter> stored;
    private final BitSet repeats;
    private final Target target;
    private final ReadLimits limits;
    private final BodyOptions bodies;
    private final RowShape shape;
    private final boolean hasRegistry;

    /** The index and the identity of each message so far. */
    private final TempFile sent;

    private final DataOutputStream sentOutput;
    private int sentCount;
    private final BitSet failed = new BitSet();
    private final List<String> errors = new ArrayList<>();
    private @Nullable Iterator<StoredLetters.Letter> unread;
    private @Nullable LetterMessage next;

    ReplayedLetters(StoredLetters stored, BitSet repeats, WriteSettings settings, Target target) throws IOException {
        this.stored = stored.read();
        this.repeats = repeats;
        this.target = target;
        this.limits = settings.limits();
        this.bodies = settings.bodies();
        this.shape = settings.shape();
        this.hasRegistry = settings.registry() != null;
        this.sent = TempFile.create(settings.files().spillDirectory());
        this.sentOutput = new DataOutputStream(new BufferedOutputStream(sent));
    }

    @Override
    public boolean hasNext() {
        try {
            unread = unread == null ? stored.iterator() : unread;
            while (next == null && unread.hasNext()) {
                StoredLetters.Letter letter = unread.next();
                next = repeats.get(letter.index()) ? null : messageOf(letter);
            }
            return next != null;
        } catch (IOException | RuntimeException | LinkageError failure) {
            throw target.failures.apply(failure);
        }
    }

    @Override
    public InputMessage next() {
        LetterMessage message = hasNext() ? next : null;
        if (message == null) {
            throw new NoSuchElementException();
        }
        next = null;
        return message;
    }

    /** Null if the letter stays without being tried. */
    private @Nullable LetterMessage messageOf(StoredLetters.Letter letter) throws IOException {
        Map<String, @Nullable Object> addedFields = new LinkedHashMap<>(target.request.addedFields);
        Map<String, String> spellings = null;
        String problem;
        try {
            spellings = letter.csvSpellings() == null ? null : SPELLINGS.readValue(letter.csvSpellings());
            Map<String, @Nullable Object> kept =
                    letter.addedFields() == null ? null : ADDED_FIELDS.readValue(letter.addedFields());
            addedFields.putAll(kept == null ? Map.of() : kept);
            problem = DeadLetterTable.UNCONVERTED.equals(letter.operation())
                    ? NOT_AS_SENT
                    : whyNotOneRow(letter, bodies.forLetter(spellings));
        } catch (JacksonException damaged) {
            problem = "its added_fields or csv_spellings are no JSON object.";
        }
        if (problem != null) {
            fail(
                    letter.index(),
                    ErrorCode.INVALID_ROW + ": Cannot replay a letter into " + target.table + ": " + problem);
            return null;
        }
        sentOutput.writeInt(letter.index());
        LandedLetters.write(letter.identity(), sentOutput);
        sentCount++;
        return new LetterMessage(letter, addedFields, spellings, target);
    }

    /**
     * A letter must land or stay as a whole. One that holds more, such as the rest of a malformed body, could land some rows
     * in each replay. Returns null for exactly one row.
     */
    private @Nullable String whyNotOneRow(StoredLetters.Letter letter, BodyOptions options) throws IOException {
        byte[] payload = letter.payload();
        if (DeadLetterTable.TOMBSTONE.equals(letter.operation())) {
            return null;
        } else if (RowShape.isAboutDocument(letter.message())) {
            return "it is a document in which rowsPath found no rows.";
        } else if (hasRegistry && payload.length > 0 && payload[0] == 0) {
            return null;
        }
        try (BodyReader reader = new BodyReader(limits, body -> body, null)) {
            reader.readAs(options);
            // A cell of CSV with no heading is a fault unless the shape names it.
            reader.follow(letter.csvSpellings() == null ? RowShape.NONE : shape);
            reader.open(payload);
            Row row = reader.next();
            RowFault fault = row == null ? null : row.fault();
            if (fault != null) {
                return fault.getMessage();
            }
            boolean isArray = letter.csvSpellings() == null && startsAsArray(payload);
            return row == null || isArray || reader.next() != null ? "it is not one row." : null;
        } catch (BodyFault fault) {
            return fault.getMessage();
        }
    }

    /** It passes over spaces and a byte order mark. The payload holds a row, so it has more than those. */
    private static boolean startsAsArray(byte[] payload) {
        int first = 0;
        while (payload[first] < 0 || Character.isWhitespace(payload[first])) {
            first++;
        }
        return payload[first] == '[';
    }

    @Override
    public void add(Letter again) {
        fail(((LetterMessage) again.message()).index, again.reason().getMessage());
    }

    private void fail(int index, @Nullable String error) {
        failed.set(index);
        if (errors.size() < MAX_ERRORS) {
            errors.add(String.valueOf(error));
        }
    }

    /** Writes the list of ids, and writes it anew if the commit of an upsert refuses more letters. */
    @Override
    public void flush() {
        try (DataOutputStream out =
                new DataOutputStream(new BufferedOutputStream(target.idsFile.createOrOverwrite()))) {
            sentOutput.flush();
            DataInputStream in = new DataInputStream(new BufferedInputStream(sent.newInputStream(0, sent.size())));
            for (int left = sentCount; left > 0; left--) {
                int index = in.readInt();
                LetterIds.Identity letter = LandedLetters.read(in);
                if (!failed.get(index)) {
                    LandedLetters.write(letter, out);
                }
            }
        } catch (IOException | RuntimeException | LinkageError failure) {
            throw target.failures.apply(failure);
        }
    }

    int failedCount() {
        return failed.cardinality();
    }

    List<String> errors() {
        return List.copyOf(errors);
    }

    @Override
    public void close() throws IOException {
        sent.close();
        stored.close();
    }

    private static final class LetterMessage extends InputMessage {
        final int index;
        private final @Nullable String operation;
        private final SourceRecord.@Nullable Tombstone tombstone;
        private final InputMessage request;
        private final @Nullable Map<String, String> csvSpellings;

        LetterMessage(
                StoredLetters.Letter letter,
                Map<String, @Nullable Object> addedFields,
                @Nullable Map<String, String> csvSpellings,
                Target target) {
            super(DeadLetterTable.TOMBSTONE.equals(letter.operation()) ? null : letter.payload(), null);
            this.tombstone = body != null
                    ? null
                    : new SourceRecord.Tombstone(letter.payload().length == 0 ? null : letter.payload());
            this.csvSpellings = csvSpellings;
            this.index = letter.index();
            this.operation = letter.operation();
            this.request = target.request;
            this.pathValues = request.pathValues;
            this.addedFields = addedFields;
            this.receipt = target.receipt;
        }

        @Override
        SourceRecord.@Nullable Tombstone tombstone() {
            return tombstone;
        }

        @Override
        BodyOptions bodyOptions(BodyOptions ofEndpoint) {
            return ofEndpoint.forLetter(csvSpellings);
        }

        @Override
        public List<List<String>> keys() {
            return request.keys();
        }

        @Override
        public Partitioning partitioning() {
            return request.partitioning();
        }

        @Override
        public boolean isReplayed() {
            return true;
        }

        @Override
        public boolean isDelete() {
            return WriteOperation.DELETE.equals(operation);
        }

        @Override
        public boolean isMerge() {
            return WriteOperation.MERGE.equals(operation);
        }
    }
}
