package io.cameliceberg.internal.format.objects;

import com.fasterxml.jackson.databind.JsonNode;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.BodyReader;
import io.cameliceberg.internal.format.MalformedCsvRow;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Utf8;
import io.cameliceberg.internal.format.copy.FromTable;
import io.cameliceberg.internal.format.copy.SourceTable;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericContainer;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/**
 * Copies a body that will be written later, as by an aggregator, into the JDK's own serializable types. The copy gives
 * the same rows as the original.
 */
public final class BodyCopier {
    private static final Set<Class<?>> IMMUTABLE = Set.of(
            Boolean.class,
            Byte.class,
            Short.class,
            Integer.class,
            Long.class,
            Float.class,
            Double.class,
            BigInteger.class,
            BigDecimal.class,
            Instant.class,
            OffsetDateTime.class,
            LocalDateTime.class,
            LocalDate.class,
            LocalTime.class,
            UUID.class);
    private static final int VALUE_BYTES = 48;

    /** The copy of a row that was read from a table. It keeps its schema until it is serialized. */
    private static final class TableRow extends LinkedHashMap<Object, Object> implements FromTable {
        private static final long serialVersionUID = 1L;

        private final transient SourceTable source;

        TableRow(SourceTable source, Map<?, ?> values) {
            super(values);
            this.source = source;
        }

        @Override
        public SourceTable source() {
            return source;
        }

        private Object writeReplace() {
            return new LinkedHashMap<>(this);
        }
    }

    /** The copy of an Avro record, which likewise keeps its schema. */
    private static final class AvroRow extends LinkedHashMap<Object, Object> implements GenericContainer {
        private static final long serialVersionUID = 1L;

        private final transient Schema schema;

        AvroRow(Schema schema, Map<?, ?> values) {
            super(values);
            this.schema = schema;
        }

        @Override
        public Schema getSchema() {
            return schema;
        }

        private Object writeReplace() {
            return new LinkedHashMap<>(this);
        }
    }

    private final BodyReader.Adapter adapter;
    private final int maxBytes;
    private long bytes;
    private boolean sawReplacementCharacter;

    public BodyCopier(BodyReader.Adapter adapter, int maxBytes) {
        this.adapter = adapter;
        this.maxBytes = maxBytes;
    }

    /** About the heap that the copies so far take. */
    public long bytes() {
        return bytes;
    }

    public @Nullable Object ofBody(@Nullable Object body) throws IOException {
        Object copy = ofBody(body, 0);
        // Checked now, so that it fails its own exchange and not the group.
        if (sawReplacementCharacter) {
            adapter.checkReplacementCharacter();
        }
        return copy;
    }

    private @Nullable Object ofBody(@Nullable Object unknown, int depth) throws IOException {
        Object body = unknown == null ? null : adapter.adapt(unknown);
        if (ConnectStructs.isStruct(body)) {
            // A copy would lose its schema, which gives the columns. Sources do not change one that they have sent.
            ofValue(body, 0);
            return body;
        }

        if (body instanceof File || body instanceof Path) {
            body = Files.newInputStream(body instanceof File file ? file.toPath() : (Path) body);
        }
        if (body instanceof InputStream stream) {
            try (stream) {
                byte[] content = stream.readNBytes(maxBytes + 1);
                count(content.length);
                return content;
            }
        }
        Iterator<?> elements =
                body == null || depth > ReadLimits.HIGHEST.maxDepth() ? null : BodyReader.elementsOf(body);
        if (elements != null) {
            List<@Nullable Object> copies = new ArrayList<>();
            while (elements.hasNext()) {
                copies.add(ofBody(elements.next(), depth + 1));
            }
            return copies;
        }
        try {
            Object copy = ofValue(body, 0);
            if (body instanceof FromTable read && read.source() != null && copy instanceof Map<?, ?> row) {
                return new TableRow(read.source(), row);
            } else if (body instanceof GenericContainer avro && copy instanceof Map<?, ?> row) {
                return new AvroRow(avro.getSchema(), row);
            }
            // Text in place of, say, an enum would be read as JSON.
            return copy instanceof Map
                            || body instanceof CharSequence
                            || body instanceof byte[]
                            || body instanceof ByteBuffer
                    ? copy
                    : body;
        } catch (RowFault notData) {
            // The endpoint will find the same fault, and send the row to the dead letters.
            return body;
        }
    }

    private @Nullable Object ofValue(@Nullable Object value, int depth) {
        if (depth > ReadLimits.HIGHEST.maxDepth()) {
            throw ReadLimits.HIGHEST.tooDeep();
        }
        count(value instanceof String text ? text.length() : 0);
        sawReplacementCharacter |= value instanceof String text && Utf8.hasReplacementCharacter(text);
        if (value == null || value instanceof String || IMMUTABLE.contains(value.getClass())) {
            return value;
        } else if (JdbcValues.isPlainTimestamp(value)) {
            return ((Timestamp) value).clone();
        } else if (value instanceof JdbcValues.Json json) {
            return ofValue(json.text(), depth);
        } else if (value instanceof byte[] || value instanceof ByteBuffer) {
            byte[] content = value instanceof ByteBuffer buffer ? ByteBuffers.toByteArray(buffer) : (byte[]) value;
            count(content.length);
            return content.clone();
        } else if (value instanceof MalformedCsvRow partial) {
            throw partial.fault(false);
        } else if (value instanceof Map<?, ?> map) {
            Map<@Nullable Object, @Nullable Object> copy = new LinkedHashMap<>();
            map.forEach((key, entry) -> copy.put(ofValue(key, depth + 1), ofValue(entry, depth + 1)));
            return copy;
        } else if (value instanceof Iterable<?> elements && !(value instanceof JsonNode || value instanceof Path)) {
            List<@Nullable Object> copy = new ArrayList<>();
            elements.forEach(element -> copy.add(ofValue(element, depth + 1)));
            return copy;
        }
        return ofValue(JavaValues.simplify(value), depth);
    }

    private void count(long content) {
        bytes += VALUE_BYTES + content;
        if (bytes > maxBytes) {
            throw new IcebergException(
                    ErrorCode.LIMIT_EXCEEDED,
                    "Cannot hold a message of more than " + maxBytes + " bytes, a quarter of the heap, in a group."
                            + " Send large bodies to the iceberg endpoint without the aggregator.");
        }
    }
}
