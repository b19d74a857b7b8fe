package io.cameliceberg.internal.format;

import com.fasterxml.jackson.databind.node.NullNode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.objects.AvroValue;
import io.cameliceberg.internal.format.objects.JavaValues;
import io.cameliceberg.internal.format.objects.JdbcValues;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.avro.generic.GenericContainer;
import org.apache.commons.io.function.IOConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the rows at {@code rowsPath} from one document that is in memory: a map, a POJO, an Avro record or a decoded
 * registry value. The rules are those of {@link JsonPageReader}.
 */
final class ObjectPageReader implements RowReader {
    /** An Avro union inside an {@code Optional}, say, takes several steps to become a map. A scalar never does. */
    private static final int MAX_WRAPPERS = 8;

    /** @param matched how many names of the path lead to these values */
    private record Values(Iterator<?> rest, int matched, boolean areRows) {}

    private final Object original;
    private final @Nullable WriterSchema schema;
    private final Row row;
    private final IOConsumer<Object> tokenizer;
    private final List<String> path;
    private final RowShape shape;
    private final Deque<Values> open = new ArrayDeque<>();

    /**
     * @param original the document as it arrived, for its dead letter
     * @param schema the document's
     * @param tokenizer fills the row from a Java value
     */
    ObjectPageReader(
            Object document,
            Object original,
            @Nullable WriterSchema schema,
            Row row,
            IOConsumer<Object> tokenizer,
            RowShape shape) {
        this.original = original;
        this.path = shape.rowsPath();
        this.schema = shape.schemaOfRows(schema);
        this.row = row;
        this.tokenizer = tokenizer;
        this.shape = shape;
        open.push(new Values(List.of(document).iterator(), 0, false));
    }

    @Override
    public boolean next() throws IOException {
        try {
            for (Values top = open.peek(); top != null; top = open.peek()) {
                Object element = nextOf(top.rest());
                if (element == null) {
                    open.pop();
                } else if (top.areRows()) {
                    tokenizer.accept(element);
                    if (schema != null) {
                        row.setWriterSchema(schema);
                    }
                    return true;
                } else if (refusesPage(element, top.matched())) {
                    return true;
                }
            }
            return false;
        } catch (RowFault unreadable) {
            open.clear();
            reject(original, unreadable);
            return true;
        }
    }

    /** Null at the end. */
    private static @Nullable Object nextOf(Iterator<?> values) {
        Object value;
        try {
            if (!values.hasNext()) {
                return null;
            }
            value = values.next();
        } catch (RuntimeException failure) {
            throw failure instanceof IcebergException ? failure : new BodyReader.IterationException(failure);
        }
        if (value instanceof AvroValue avro && avro.datum() instanceof GenericContainer record) {
            return record;
        }
        return value == null ? NullNode.getInstance() : value;
    }

    /** Opens the page's rows, or its list of pages. If it has neither, the page becomes a bad row. */
    private boolean refusesPage(Object page, int matched) {
        PageFindings findings = new PageFindings(shape, matched);
        follow(page, matched, findings);
        RowFault fault = findings.fault();
        if (fault != null) {
            reject(matched == 0 ? original : page, fault);
        }
        return fault != null;
    }

    private void reject(Object payload, RowFault fault) {
        row.setOriginal(payload, false);
        row.reject(fault);
    }

    private void follow(@Nullable Object value, int matched, PageFindings findings) {
        Object simple = simplify(value);
        boolean isEnd = matched == path.size();
        if (simple instanceof Iterator<?> elements) {
            if (open.size() == ReadLimits.HIGHEST.maxDepth()) {
                throw ReadLimits.HIGHEST.tooDeep();
            }
            findings.foundRows();
            open.push(new Values(elements, matched, isEnd));
        } else if (simple instanceof Map<?, ?> fields && !isEnd) {
            followField(fields, matched, findings);
        } else if (simple instanceof Map && value != null) {
            findings.foundRows();
            open.push(new Values(List.of(value).iterator(), matched, true));
        } else if (isEnd) {
            findings.foundScalar(simple == null);
        }
    }

    private void followField(Map<?, ?> fields, int matched, PageFindings findings) {
        String wanted = path.get(matched);
        Map.Entry<?, ?> found = null;
        int alike = 0;
        for (Map.Entry<?, ?> field : fields.entrySet()) {
            String name = Tokens.withoutByteOrderMark(String.valueOf(field.getKey()));
            if (name.equals(wanted)) {
                found = field;
                alike = 1;
                break;
            } else if (name.equalsIgnoreCase(wanted)) {
                found = field;
                alike++;
            } else {
                findings.foundOtherName(matched, name);
            }
        }
        if (alike > 1) {
            findings.foundTwice(wanted);
        } else if (found != null) {
            findings.foundNextName();
            follow(found.getValue(), matched + 1, findings);
        }
    }

    /** A map, an iterator, null or some scalar. */
    private static @Nullable Object simplify(@Nullable Object value) {
        Object simple = value;
        for (int step = 0; step < MAX_WRAPPERS; step++) {
            if (simple == null || simple instanceof Map || simple instanceof String || simple instanceof byte[]) {
                break;
            }
            Iterator<?> elements = BodyReader.elementsOf(simple);
            if (elements != null) {
                return elements;
            } else if (simple instanceof JdbcValues.Json json) {
                Tokens parsed = JsonText.parseDocument(json.text());
                simple = parsed == null ? json.text() : new TokenValue(parsed, Tokens.ROOT);
            } else {
                simple = simple instanceof TokenValue tokens ? tokens.simplify() : JavaValues.simplify(simple);
            }
        }
        return simple;
    }
}
