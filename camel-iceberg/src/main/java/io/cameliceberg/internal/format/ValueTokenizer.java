package io.cameliceberg.internal.format;

import com.fasterxml.jackson.core.io.NumberOutput;
import com.fasterxml.jackson.databind.JsonNode;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.objects.JavaValues;
import io.cameliceberg.internal.format.objects.JdbcValues;
import io.cameliceberg.internal.format.objects.TextOrBytes;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Adds a Java value to a list of tokens. Types that have no token of their own go through {@link JavaValues}. */
final class ValueTokenizer {
    private static final int LONGEST_LONG = 20;
    /** Past this scale a decimal is written with an exponent, since its zeros could fill the heap. */
    private static final int LONGEST_PLAIN_SCALE = 100;

    private final Tokens tokens;
    private final ReadLimits limits;
    private boolean sawReplacementCharacter;

    ValueTokenizer(Tokens tokens, ReadLimits limits) {
        this.tokens = tokens;
        this.limits = limits;
    }

    boolean sawReplacementCharacter() {
        return sawReplacementCharacter;
    }

    /** @param depth how many containers are around the value */
    void value(@Nullable Object value, int depth) {
        if (value == null) {
            reserve(0);
            tokens.add(Tokens.pack(Kind.NULL, 0, 0));
        } else if (value instanceof String text) {
            text(Kind.TEXT, text);
        } else if (value instanceof Long || value instanceof Integer) {
            integer(((Number) value).longValue());
        } else if (value instanceof Double number) {
            text(Kind.FRACTION, NumberOutput.toString(number, true));
        } else if (value instanceof Boolean) {
            text(Kind.BOOLEAN, value.toString());
        } else if (value instanceof Map<?, ?> map) {
            object(map, depth);
        } else if (value instanceof Iterable<?> elements && !(value instanceof JsonNode || value instanceof Path)) {
            array(elements, depth);
        } else if (value instanceof TokenValue part) {
            copy(part.tokens(), part.token());
        } else if (!scalar(value)) {
            value(JavaValues.simplify(value), depth);
        }
    }

    void integer(long value) {
        int start = tokens.ownLength;
        tokens.ownLength = NumberOutput.outputLong(value, tokens.reserve(LONGEST_LONG), start);
        tokens.add(tokens.packOwn(Kind.INTEGER, start));
        reserve(0);
    }

    private void copy(Tokens from, int value) {
        for (int token = value, end = from.next(value); token < end; token++) {
            if (from.kind(token).isContainer()) {
                tokens.add(from.tape[token]);
            } else {
                add(from.kind(token), ByteBuffer.wrap(from.bytes(token), from.start(token), from.length(token)));
            }
        }
    }

    private boolean scalar(Object value) {
        if (value instanceof Float number) {
            text(Kind.FRACTION, NumberOutput.toString(number, true));
        } else if (value instanceof BigDecimal number) {
            boolean plain = Math.abs((long) number.scale()) <= LONGEST_PLAIN_SCALE;
            text(Kind.DECIMAL, plain ? number.toPlainString() : number.toString());
        } else if (value instanceof BigInteger || value instanceof Short || value instanceof Byte) {
            text(Kind.INTEGER, value.toString());
        } else if (value instanceof Instant) {
            text(Kind.TIMESTAMPTZ, value.toString());
        } else if (value instanceof OffsetDateTime time) {
            text(Kind.TIMESTAMPTZ, DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time));
        } else if (value instanceof LocalDateTime time) {
            text(Kind.TIMESTAMP, DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time));
        } else if (value instanceof LocalTime time) {
            text(Kind.TIME, DateTimeFormatter.ISO_LOCAL_TIME.format(time));
        } else if (value instanceof LocalDate) {
            text(Kind.DATE, value.toString());
        } else if (JdbcValues.isPlainTimestamp(value)) {
            text(Kind.TIMESTAMP, ((Timestamp) value).toInstant().toString());
        } else if (value instanceof JdbcValues.Json json) {
            text(Kind.JSON, json.text());
        } else if (value instanceof UUID) {
            text(Kind.UUID, value.toString());
        } else if (value instanceof TextOrBytes key) {
            add(key.isText() ? Kind.TEXT_OR_BYTES : Kind.BYTES, key.bytes());
        } else if (value instanceof byte[] bytes) {
            add(Kind.BYTES, ByteBuffer.wrap(bytes));
        } else if (value instanceof ByteBuffer bytes) {
            add(Kind.BYTES, bytes);
        } else {
            return false;
        }
        return true;
    }

    private void object(Map<?, ?> map, int depth) {
        if (map instanceof MalformedCsvRow partial) {
            throw partial.fault(false);
        }
        int object = open(Kind.OBJECT, depth);
        for (Map.Entry<?, ?> field : map.entrySet()) {
            key(field.getKey(), depth + 1);
            value(field.getValue(), depth + 1);
        }
        tokens.close(object);
    }

    /** A key that is not text becomes the one token that JSON would have for it. */
    private void key(@Nullable Object key, int depth) {
        if (key instanceof String name) {
            text(Kind.TEXT, Tokens.withoutByteOrderMark(name));
            return;
        }
        int token = tokens.count;
        value(key, depth);
        makeKey(token);
    }

    /** Turns the last value, which starts at this token, into a name. */
    void makeKey(int token) {
        Kind kind = tokens.kind(token);
        if (kind == Kind.NULL) {
            throw new RowFault(ErrorCode.INVALID_ROW, "one of its maps has a null key.");
        }
        if (kind.isContainer() || kind == Kind.BYTES) {
            byte[] json = JsonText.of(tokens, token);
            int quotes = kind == Kind.BYTES ? 1 : 0;
            tokens.count = token;
            add(Kind.TEXT, ByteBuffer.wrap(json, quotes, json.length - 2 * quotes));
        }
    }

    private void array(Iterable<?> elements, int depth) {
        int array = open(Kind.ARRAY, depth);
        for (Object element : elements) {
            value(element, depth + 1);
        }
        tokens.close(array);
    }

    int open(Kind container, int depth) {
        if (depth >= limits.maxDepth()) {
            throw limits.tooDeep();
        }
        reserve(0);
        return tokens.open(container);
    }

    void text(Kind kind, String text) {
        int length = text.length();
        byte[] own = reserve(length);
        int start = tokens.ownLength;
        for (int i = 0; i < length; i++) {
            char c = text.charAt(i);
            if (c >= 0x80) {
                wideText(kind, text);
                return;
            }
            own[start + i] = (byte) c;
        }
        tokens.ownLength += length;
        tokens.add(tokens.packOwn(kind, start));
    }

    private void wideText(Kind kind, String text) {
        if (!Utf8.isUnicode(text)) {
            throw new RowFault(
                    ErrorCode.INVALID_ROW, "it holds text that is not valid Unicode: half of a surrogate pair.");
        }
        sawReplacementCharacter |= Utf8.hasReplacementCharacter(text);
        add(kind, ByteBuffer.wrap(text.getBytes(StandardCharsets.UTF_8)));
    }

    void add(Kind kind, ByteBuffer bytes) {
        int start = tokens.ownLength;
        bytes.get(bytes.position(), reserve(bytes.remaining()), start, bytes.remaining());
        tokens.ownLength += bytes.remaining();
        tokens.add(tokens.packOwn(kind, start));
    }

    void add(Kind kind, byte[] bytes, int from, int length) {
        int start = tokens.ownLength;
        System.arraycopy(bytes, from, reserve(length), start, length);
        tokens.ownLength += length;
        tokens.add(tokens.packOwn(kind, start));
    }

    /** A row's size is that of its names and values, and a byte for each token as JSON has at least. */
    private byte[] reserve(int bytes) {
        if ((long) tokens.ownLength + tokens.count + bytes > limits.maxRowBytes()) {
            throw limits.tooLarge();
        }
        return tokens.reserve(bytes);
    }
}
