package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.objects.AvroValue;
import io.cameliceberg.internal.format.objects.TextOrBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Builds the tokens of one row, for any format but JSON. For example: {@code int object = open(Kind.OBJECT);
 * add("id"); add(7); close(object);}
 *
 * <p>Each method throws a {@link RowFault} if the row passes {@code maxRowBytes} or {@code maxDepth}.
 */
public final class RowBuilder {
    private final Row row;
    private final ReadLimits limits;
    private final ValueTokenizer tokenizer;
    private int depth;

    /** Empties the row. {@code original} is the row as it arrived, which becomes the body of its dead letter. */
    RowBuilder(Row row, Object original, ReadLimits limits) {
        row.setOriginal(original, false);
        this.row = row;
        this.limits = limits;
        this.tokenizer = new ValueTokenizer(row.tokens(), limits);
    }

    /** Called last, once the row is whole. */
    public void describe(WriterSchema schema) {
        row.setWriterSchema(schema);
    }

    public int maxDepth() {
        return limits.maxDepth();
    }

    public RowFault tooDeep() {
        return limits.tooDeep();
    }

    /** Starts an object, whose names and values follow in turn, or an array. The result is for {@link #close}. */
    public int open(Kind container) {
        return tokenizer.open(container, depth++);
    }

    public void close(int container) {
        depth--;
        row.tokens().close(container);
    }

    public void add(@Nullable Object value) {
        tokenizer.value(value, depth);
    }

    /** Adds a scalar as these bytes, which are not checked. */
    public void add(Kind kind, byte[] bytes, int from, int length) {
        tokenizer.add(kind, bytes, from, length);
    }

    public void addInteger(long value) {
        tokenizer.integer(value);
    }

    /** The token at which the next value starts. */
    public int nextToken() {
        return row.tokens().count;
    }

    /** Turns the value just added, which starts at this token, into the key of a map. */
    public void makeKey(int token) {
        tokenizer.makeKey(token);
    }

    /** Adds a scalar as its logical type reads it. */
    public void addAvro(Object datum, Schema schema) {
        add(schema.getLogicalType() == null ? datum : new AvroValue(datum, schema));
    }

    public void addUtf8(ByteBuffer text) {
        for (int at = text.position(); at < text.limit(); at++) {
            if (text.get(at) < 0) {
                checkUtf8(text);
                break;
            }
        }
        tokenizer.add(Kind.TEXT, text);
    }

    private static void checkUtf8(ByteBuffer text) {
        if (!new TextOrBytes(text).isText()) {
            throw new RowFault(ErrorCode.INVALID_ROW, "it holds text that is not valid UTF-8.");
        }
    }

    /** Makes the whole row of the one JSON value that runs from {@code from} to the end. */
    public void setJson(byte[] value, int from) throws IOException {
        JsonScanner scanner = new JsonScanner(row.tokens(), limits.maxDepth());
        int start = JsonScanner.skipSpace(value, from, value.length);
        int end = start == value.length ? JsonScanner.INCOMPLETE : scanner.scan(value, start, value.length);
        if (end == JsonScanner.INCOMPLETE && start < value.length && Character.isDigit(value[value.length - 1])) {
            // A record's key may be a bare number, which the scanner takes for complete only if something follows it.
            byte[] spaced = Arrays.copyOf(value, value.length + 1);
            spaced[value.length] = ' ';
            row.tokens().clear();
            end = scanner.scan(spaced, start, spaced.length);
        }
        if (end == JsonScanner.TOO_DEEP) {
            throw tooDeep();
        } else if (end == JsonScanner.MALFORMED) {
            throw new IOException(scanner.problem() + " at byte " + (scanner.problemAt() + 1));
        } else if (end == JsonScanner.INCOMPLETE) {
            throw new IOException("it ends before its object does");
        } else if (JsonScanner.skipSpace(value, end, value.length) < value.length) {
            throw new IOException("more follows its object");
        }
        row.setJson(0, value.length, false);
    }
}
