package io.cameliceberg.internal.format.cdc;

import static io.cameliceberg.internal.format.cdc.TokenText.ABSENT;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.BodyReader;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.PayloadFormat;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.TokenBuilder;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.format.objects.ConnectStructs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads Debezium's change events for one endpoint. Thread-safe. */
public final class DebeziumEnvelopes {
    /** The Kafka header in which Debezium names the former key of an inserted row. */
    public static final String OLD_KEY_HEADER = "__debezium.oldkey";

    /** The header in which Camel's Debezium components pass an event's {@code op}. */
    public static final String OPERATION_HEADER = "CamelDebeziumOperation";

    private static final TokenText SCHEMA = new TokenText("schema");
    private static final TokenText PAYLOAD = new TokenText("payload");
    private static final TokenText OP = new TokenText("op");
    private static final TokenText BEFORE = new TokenText("before");
    private static final TokenText AFTER = new TokenText("after");
    private static final TokenText TS_MS = new TokenText("ts_ms");
    /** Each is a field that only a schema change or a transaction's boundary has. */
    private static final List<TokenText> NOTICES = List.of(
            new TokenText("ddl"),
            new TokenText("tableChanges"),
            new TokenText("event_count"),
            new TokenText("data_collections"));

    private final ReadLimits limits;
    private final RowTypes types = new RowTypes();
    private final KeyChanges keyChanges = new KeyChanges();

    public DebeziumEnvelopes(ReadLimits limits) {
        this.limits = limits;
    }

    /**
     * Replaces the row's tokens, which hold an envelope, with the row that was written or deleted. A dead letter still
     * gets the whole envelope.
     *
     * @param oldKey gives the header in which Debezium names the former key of an inserted row, if there is one
     * @return null if the event changes no row
     * @throws RowFault if it is no envelope
     */
    public @Nullable RowChange unwrap(Row row, Supplier<@Nullable Object> oldKey) {
        Tokens tokens = row.tokens();
        int event = payload(tokens);
        int op = OP.in(tokens, event);
        if (op == ABSENT) {
            checkIsNotice(tokens, event);
            return null;
        }
        char code = tokens.kind(op) == Kind.TEXT && tokens.length(op) == 1
                ? Character.toLowerCase((char) tokens.bytes(op)[tokens.start(op)])
                : '?';
        return switch (code) {
            case 'c', 'r', 'u', 'd' -> change(row, event, code, oldKey);
            case 't' -> {
                RowType type = typeOf(row, event);
                TokenBuilder empty = TokenBuilder.replacing(tokens);
                empty.open(Kind.OBJECT);
                empty.finish();
                row.setWriterSchema(type.columns());
                yield RowChange.TRUNCATE;
            }
            case 'm' -> null;
            default ->
                throw new RowFault(
                        ErrorCode.INVALID_ROW,
                        "op",
                        "op is " + Excerpts.of(tokens, op) + ", but Debezium's are c, r, u, d, t and m.");
        };
    }

    /**
     * An event as JSON that needs no schema: the logical types of its rows are decoded, so a date is no longer a count of
     * days.
     */
    public byte[] toJson(Row event) {
        Tokens tokens = event.tokens();
        RowType type = types.of(event, ABSENT);
        TokenBuilder out = TokenBuilder.apart();
        int object = out.open(Kind.OBJECT);
        for (int name = Tokens.ROOT + 1; name < tokens.next(Tokens.ROOT); name = tokens.next(name + 1)) {
            out.copy(tokens, name);
            if (BEFORE.is(tokens, name) || AFTER.is(tokens, name)) {
                type.fields().read(tokens, name + 1, out);
            } else {
                out.copy(tokens, name + 1);
            }
        }
        out.close(object);
        return JsonText.of(out.finish(), Tokens.ROOT);
    }

    /** If a record's key is the JSON converter's pair, replaces it with its payload, with the logical types decoded. */
    public static void unwrapKey(Row key) {
        Tokens tokens = key.tokens();
        int payload = payload(tokens);
        if (payload != Tokens.ROOT) {
            TokenBuilder out = TokenBuilder.replacing(tokens);
            JsonSchemas.type(tokens, SCHEMA.in(tokens, Tokens.ROOT)).read(tokens, payload, out);
            out.finish();
        }
    }

    /** The value itself or, if it is the JSON converter's pair of a schema and a payload, the payload. */
    static int payload(Tokens tokens) {
        int schema = SCHEMA.in(tokens, Tokens.ROOT);
        int payload = schema == ABSENT ? ABSENT : PAYLOAD.in(tokens, Tokens.ROOT);
        boolean isPair = payload != ABSENT
                && (tokens.kind(schema) == Kind.OBJECT || tokens.kind(schema) == Kind.NULL)
                && OP.in(tokens, Tokens.ROOT) == ABSENT;
        return isPair ? payload : Tokens.ROOT;
    }

    private static void checkIsNotice(Tokens tokens, int event) {
        boolean isHeartbeat = TS_MS.in(tokens, event) != ABSENT && tokens.length(event) == 3;
        if (tokens.kind(event) != Kind.NULL
                && !isHeartbeat
                && NOTICES.stream().allMatch(field -> field.in(tokens, event) == ABSENT)) {
            throw new RowFault(
                    ErrorCode.INVALID_ROW,
                    "op",
                    "it has no op, so it is not one of Debezium's change events. For flat records, set cdcField in"
                            + " place of cdcFormat.");
        }
    }

    private RowType typeOf(Row row, int event) {
        return types.of(row, event == Tokens.ROOT ? ABSENT : SCHEMA.in(row.tokens(), Tokens.ROOT));
    }

    private RowChange change(Row row, int event, char code, Supplier<@Nullable Object> oldKey) {
        Tokens tokens = row.tokens();
        RowType type = typeOf(row, event);
        Image before = code == 'u' || code == 'd' ? Image.of(tokens, BEFORE.in(tokens, event)) : null;
        Image image = code == 'd' ? before : Image.of(tokens, AFTER.in(tokens, event));
        if (image == null) {
            String field = code == 'd' ? "before" : "after";
            throw new RowFault(
                    ErrorCode.INVALID_ROW, field, "its op is " + code + ", but " + field + " does not hold a row.");
        }
        Tokens old = before == null ? null : before.apart(type);
        Tokens deleted = code == 'd' ? null : keyChanges.deletedBy(tokens, event, code == 'c');
        if (code == 'd') {
            keyChanges.deleted(KeyChanges.place(tokens, event), Objects.requireNonNull(old));
        }
        UnloggedFieldFinder fields = new UnloggedFieldFinder(type, code == 'u' ? old : null);
        // A snapshot reads every value, so there the placeholder's text is what the column holds.
        fields.read(image.tokens(), image.object(), code == 'c' || code == 'u', TokenBuilder.replacing(tokens));
        row.setWriterSchema(type.columns());
        if (code == 'd') {
            return RowChange.DELETE;
        }
        UnloggedFields omitted = null;
        if (fields.mayLackValues()) {
            omitted = code == 'u'
                    ? fields.ofUpdate()
                    : fields.ofInsert(deleted != null ? deleted : readKey(oldKey.get(), type));
        }
        return code != 'u' && omitted == null
                ? RowChange.UPSERT
                : new RowChange(RowChange.Action.UPSERT, old, omitted, code == 'u', null);
    }

    /** A key as Kafka Connect writes it into a header: JSON, with or without its schema. */
    private @Nullable Tokens readKey(@Nullable Object header, RowType type) {
        if (header == null) {
            return null;
        }
        try (BodyReader reader = new BodyReader(limits, any -> any, null, null)) {
            reader.open(header);
            Row key = reader.next();
            Image image = key == null || key.fault() != null ? null : Image.of(key.tokens(), payload(key.tokens()));
            return image == null ? null : image.apart(type);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** A row before or after its change. */
    private record Image(Tokens tokens, int object) {
        /** A route may have turned the row into JSON text. */
        static @Nullable Image of(Tokens event, int value) {
            if (value == ABSENT) {
                return null;
            }
            Kind kind = event.kind(value);
            if (kind == Kind.OBJECT) {
                return new Image(event, value);
            }
            boolean isText = (kind == Kind.TEXT || kind == Kind.BYTES) && event.length(value) > 0;
            Tokens parsed = isText ? JsonText.parse(event, value) : null;
            return parsed != null && parsed.kind(Tokens.ROOT) == Kind.OBJECT ? new Image(parsed, Tokens.ROOT) : null;
        }

        /** The row with its logical types decoded, in tokens of its own. */
        Tokens apart(RowType type) {
            TokenBuilder apart = TokenBuilder.apart();
            type.fields().read(tokens, object, apart);
            return apart.finish();
        }
    }

    /** The names of the fields of a message's key; none if it has no key, or one that is not a record. */
    public List<String> keyNames(@Nullable Object messageKey, PayloadFormat.@Nullable Lookup formats) {
        if (messageKey == null) {
            return List.of();
        } else if (ConnectStructs.isStruct(messageKey)) {
            return ConnectSchemas.names(messageKey);
        }
        try (BodyReader reader = new BodyReader(limits, any -> any, null, formats)) {
            reader.open(messageKey);
            Row key = reader.next();
            return key == null || key.fault() != null ? List.of() : names(key.tokens(), payload(key.tokens()));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static List<String> names(Tokens tokens, int object) {
        List<String> names = new ArrayList<>(2);
        if (tokens.kind(object) == Kind.OBJECT) {
            for (int name = object + 1; name < tokens.next(object); name = tokens.next(name + 1)) {
                names.add(tokens.name(name));
            }
        }
        return names;
    }
}
