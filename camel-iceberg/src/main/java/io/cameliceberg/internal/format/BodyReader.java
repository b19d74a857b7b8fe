package io.cameliceberg.internal.format;

import com.fasterxml.jackson.databind.JsonNode;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.copy.SourceTable;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.stream.BaseStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a message body as rows of tokens. This is where every row enters the component.
 *
 * <p>A body of bytes (an array, text, a file or a stream) goes to the {@link RowReader} of its format. A collection is
 * read element by element, each as a body. Any other object, such as a map or a POJO, is one row. With {@code rowsPath},
 * what would be a row is a document that holds the rows.
 *
 * <p>One instance reads the bodies of an exchange in turn, and reuses one {@link Row} for all of them.
 */
public final class BodyReader implements Closeable {
    /** Converts the types that only the caller knows, such as Camel's files, into a type that this reader knows. */
    @FunctionalInterface
    public interface Adapter {
        @Nullable
        Object adapt(Object body) throws IOException;

        /** Asked only for a body that does not start as JSON does. */
        default BodyLabel label() {
            return BodyLabel.NONE;
        }

        /** Called for Java text that holds U+FFFD. It throws if that stands for bytes which were lost on the way. */
        default void checkReplacementCharacter() throws IOException {}
    }

    /** Wraps an exception from the user's own iterator, so that it is not taken for a bug of ours. */
    public static final class IterationException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        IterationException(RuntimeException cause) {
            super(cause);
        }
    }

    private final ReadLimits limits;
    private final Adapter adapter;
    private final @Nullable RefusedRows refused;
    private final Row row = new Row();
    private final JsonScanner scanner;
    private final PayloadFormat.@Nullable Lookup registry;
    private final Deque<CollectionElements> collections = new ArrayDeque<>(2);
    private @Nullable Object unread;
    private @Nullable RowReader reader;
    private @Nullable InputStream stream;
    private RowShape shape = RowShape.NONE;
    private BodyOptions options = BodyOptions.JSON;

    /** @param refused where rows that are not JSON or past a limit go; without it, JSON ends at the first of them */
    public BodyReader(ReadLimits limits, Adapter adapter, @Nullable RefusedRows refused) {
        this(limits, adapter, refused, null);
    }

    /** @param registry decodes the bytes that start with a schema id; without it, all bytes are JSON */
    public BodyReader(
            ReadLimits limits,
            Adapter adapter,
            @Nullable RefusedRows refused,
            PayloadFormat.@Nullable Lookup registry) {
        this.registry = registry;
        this.scanner = new JsonScanner(row.tokens(), limits.maxDepth());
        this.limits = limits;
        this.adapter = adapter;
        this.refused = refused;
    }

    /** Follows the shape's {@code rowsPath}, and keeps what it may exclude out of errors. The caller applies the rest. */
    public void follow(RowShape rowShape) {
        shape = rowShape;
    }

    /** Without this, all bytes are JSON. */
    public void readAs(BodyOptions bodyOptions) {
        options = bodyOptions;
    }

    /** Has large rows reserved in a memory pool, until {@link #close}. */
    public void reserveLargeRowsIn(LongConsumer largeRows) {
        row.tokens().memory().connect(largeRows);
    }

    /** Lets other readers have their turn. Call it before any wait for something that they may hold, such as a lock. */
    public void releaseLargeRows() {
        row.tokens().memory().release();
    }

    /** Starts on a body, once the previous one has been read to its end. A stream is closed once it has been read. */
    public void open(@Nullable Object body) {
        unread = body;
    }

    /** The next row, good or bad, which is valid until the next call; null at the end of the body. */
    public @Nullable Row next() throws IOException {
        while (true) {
            if (reader != null) {
                if (reader.next()) {
                    return checked();
                }
                closeBody();
            }
            Object element = unread;
            unread = null;
            if (element == null) {
                CollectionElements collection = collections.peek();
                if (collection == null) {
                    return null;
                }
                element = collection.next();
                if (element == null) {
                    collections.pop();
                    continue;
                }
            }
            Object known = adapter.adapt(element);
            if (known != null && !openBytes(known)) {
                Iterator<?> elements = collections.size() < limits.maxDepth() ? elementsOf(known) : null;
                if (elements == null && !shape.rowsPath().isEmpty()) {
                    reader = new ObjectPageReader(
                            known, known, SourceTable.schemaOfRead(known), row, this::tokenize, shape);
                } else if (elements == null) {
                    tokenize(known);
                    return checked();
                } else if (!openCollection(elements)) {
                    return checked();
                }
            }
        }
    }

    private boolean openBytes(Object body) throws IOException {
        ByteWindow window;
        if (body instanceof byte[] bytes) {
            window = new ByteWindow(bytes);
        } else if (body instanceof CharSequence) {
            String text = body.toString();
            if (Utf8.hasReplacementCharacter(text)) {
                adapter.checkReplacementCharacter();
            }
            row.tokens().memory().reserve(text.length());
            window = new ByteWindow(Utf8.encode(text));
        } else if (body instanceof ByteBuffer buffer) {
            row.tokens().memory().reserve(buffer.remaining());
            byte[] bytes = new byte[buffer.remaining()];
            buffer.get(buffer.position(), bytes);
            window = new ByteWindow(bytes);
        } else if (body instanceof File file) {
            return openBytes(file.toPath());
        } else if (body instanceof Path file) {
            return openBytes(Files.newInputStream(file));
        } else if (body instanceof InputStream in) {
            stream = in;
            window = new ByteWindow(in, limits.maxRowBytes(), row.tokens().memory());
        } else {
            return false;
        }
        reader = readerFor(window, body instanceof CharSequence);
        return true;
    }

    /**
     * The one place that chooses the format of a body of bytes. It may look at the first bytes, but consumes none.
     *
     * @param isText whether the body was a String, in which case its dead letters are Strings too
     */
    private RowReader readerFor(ByteWindow body, boolean isText) throws IOException {
        boolean isPaged = !shape.rowsPath().isEmpty();
        if (registry != null && !isText && RegistryValueReader.matches(body)) {
            RowReader value = new RegistryValueReader(body, registry, row, limits, refused);
            return isPaged ? new DecodedPageReader(value) : value;
        }
        BodyOptions.Format format = formatOf(body);
        if (format == BodyOptions.Format.CSV) {
            return CsvRowReader.open(body.asStream(), isText, adapter.label(), options, row, limits, shape);
        }

        if (format == BodyOptions.Format.PARQUET) {
            throw new BodyFault(ErrorCode.INVALID_ROW, "Parquet is not read.");
        }

        return isPaged
                ? new JsonPageReader(body, isText, row, scanner, limits, shape, refused)
                : new JsonRowReader(body, isText, row, scanner, limits, shape.allowsExcerpts(), refused);
    }

    private BodyOptions.Format formatOf(ByteWindow body) throws IOException {
        if (options.format() != BodyOptions.Format.AUTO) {
            return options.format();
        } else if (!body.has(4) || body.bytes[body.position] == '{') {
            return BodyOptions.Format.JSON;
        } else if (Arrays.equals(body.bytes, body.position, body.position + 4, new byte[] {'P', 'A', 'R', '1'}, 0, 4)) {
            return BodyOptions.Format.PARQUET;
        }
        return adapter.label().saysCsv() ? BodyOptions.Format.CSV : BodyOptions.Format.JSON;
    }

    /** Follows {@code rowsPath} in a format that is decoded whole: each row of that format is a document. */
    private final class DecodedPageReader implements RowReader {
        private final RowReader documents;
        private @Nullable RowReader rows;

        DecodedPageReader(RowReader documents) {
            this.documents = documents;
        }

        @Override
        public boolean next() throws IOException {
            while (rows == null || !rows.next()) {
                if (!documents.next()) {
                    return false;
                } else if (row.fault() != null) {
                    return true;
                }
                Row page = row.copy();
                TokenValue root = new TokenValue(page.tokens(), Tokens.ROOT);
                rows = new ObjectPageReader(
                        root, page.payload(), page.writerSchema(), row, BodyReader.this::tokenize, shape);
            }
            return true;
        }
    }

    /** Returns false if its elements are refused together, as the present row. */
    private boolean openCollection(Iterator<?> elements) throws IOException {
        CollectionElements collection = new CollectionElements(elements, limits, registry == null);
        collections.push(collection);
        RowFault fault = collection.fault(shape.allowsExcerpts());
        if (fault != null) {
            row.setOriginal(
                    refused == null ? new byte[0] : refused.keep(out -> collection.writeRefused(out, adapter)), false);
            row.reject(fault);
        }
        return fault == null;
    }

    /** The elements of a body that is a collection of bodies; null for any other. */
    public static @Nullable Iterator<?> elementsOf(Object body) {
        if (body instanceof Map || body instanceof Path) {
            return null;
        } else if (body instanceof JsonNode node) {
            return node.isArray() ? node.iterator() : null;
        } else if (body instanceof Iterator<?> iterator) {
            return iterator;
        } else if (body instanceof Iterable<?> iterable) {
            return iterable.iterator();
        } else if (body instanceof BaseStream<?, ?> elements) {
            return elements.iterator();
        }
        return body instanceof Object[] array ? Arrays.asList(array).iterator() : null;
    }

    private void tokenize(Object value) throws IOException {
        row.setOriginal(value, false);
        if (value instanceof MalformedCsvRow partial) {
            row.reject(partial.fault(shape.allowsExcerpts()));
            return;
        }
        try {
            ValueTokenizer tokenizer = new ValueTokenizer(row.tokens(), limits);
            tokenizer.value(value, 0);
            if (tokenizer.sawReplacementCharacter()) {
                adapter.checkReplacementCharacter();
            }
        } catch (RowFault fault) {
            row.tokens().clear();
            row.reject(fault);
        }
    }

    private Row checked() {
        if (row.tokens().memory().rowRead(row.size())) {
            row.tokens().trim();
        }
        row.isNull = row.fault() == null && row.tokens().kind(Tokens.ROOT) == Kind.NULL;
        if (row.fault() == null && row.tokens().kind(Tokens.ROOT) != Kind.OBJECT) {
            row.reject(notAnObject(row, shape.allowsExcerpts()));
        }
        return row;
    }

    static RowFault notAnObject(Row row, boolean allowsExcerpts) {
        Kind kind = row.tokens().kind(Tokens.ROOT);
        if (!allowsExcerpts && (kind == Kind.ARRAY || kind == Kind.TEXT)) {
            return notAnObject(kind == Kind.ARRAY ? "an array" : "text");
        }
        return notAnObject(Excerpts.of(row.tokens(), Tokens.ROOT));
    }

    static RowFault notAnObject(String value) {
        return new RowFault(ErrorCode.INVALID_ROW, "a row must be an object, but this is " + value + ".");
    }

    @Override
    public void close() throws IOException {
        releaseLargeRows();
        closeBody();
    }

    private void closeBody() throws IOException {
        try (InputStream open = stream;
                RowReader rows = reader) {
            reader = null;
            stream = null;
        }
    }
}
