package io.cameliceberg.internal.format;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.cameliceberg.internal.format.FieldRules.Rule;
import io.cameliceberg.internal.format.JsonStream.MalformedException;
import io.cameliceberg.internal.format.cdc.DebeziumEnvelopes;
import io.cameliceberg.internal.format.csv.CsvHeadings;
import io.cameliceberg.internal.format.registry.AvroFormat;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Takes the excluded fields out of a row as it arrived, for its dead letter. Names stay as they were, so that a replay
 * with the same options gives the same row. It serves one exchange.
 *
 * <p>Bytes stay bytes, text stays text, and a map stays a map. A POJO, an Avro record or a registry value cannot lose a
 * field, so it becomes JSON. A row that has no excluded field, or that does not parse, is left as it is.
 */
public final class DeadLetterFilter {
    /** JSON inside text is looked into if it is no longer than this. */
    private static final int LONGEST_TEXT = 64 << 20;

    private final FieldRules rules;
    private final @Nullable DebeziumEnvelopes envelopes;
    private final RefusedRows refused;

    /** @param envelopes null unless the rows arrive in change events */
    DeadLetterFilter(FieldRules rules, @Nullable DebeziumEnvelopes envelopes, RefusedRows refused) {
        this.envelopes = envelopes;
        this.rules = rules;
        this.refused = refused;
    }

    /**
     * @param isDocument whether it is a document in which {@code rowsPath} has failed. Its rows could be anywhere, so the
     *     exclusions then apply at every level
     * @param registry null if the endpoint has none
     */
    public Object filter(Object payload, boolean isDocument, PayloadFormat.@Nullable Lookup registry)
            throws IOException {
        FieldRules everywhere = isDocument ? rules : null;
        if (payload instanceof SpooledRow spooled) {
            JsonFilter filter =
                    new JsonFilter(new ByteWindow(spooled.open(), LONGEST_TEXT, new RowMemory()), everywhere, 0);
            Object filtered = refused.keep(out -> filter.copyAll(rules, out));
            return filter.changed ? filtered : payload;
        } else if (payload instanceof byte[] bytes) {
            boolean isEncoded = registry != null && RegistryValueReader.matches(new ByteWindow(bytes));
            byte[] json =
                    isEncoded ? toJson(bytes, registry) : AvroFileReader.matches(bytes) ? avroToJson(bytes) : bytes;
            byte[] filtered = json == null ? null : filterJson(rules, everywhere, json, 0);
            return filtered == null ? payload : filtered;
        }
        Object plain = payload instanceof String ? payload : filterPlain(rules, payload, 0);
        byte[] json = plain instanceof String text ? Utf8.encode(text) : toJson(plain, null);
        byte[] filtered = json == null ? null : filterJson(rules, everywhere, json, 0);
        return filtered == null ? plain : new String(filtered, StandardCharsets.UTF_8);
    }

    /** For the payload of a row of CSV, which loses each excluded cell with its heading. */
    public Object filterCsv(Object payload, CsvHeadings headings) throws IOException {
        byte[] csv = payload instanceof String text ? Utf8.encode(text) : (byte[]) payload;
        byte[] filtered = headings.filter(csv, this::filterCell);
        if (filtered == null) {
            return payload;
        }
        return payload instanceof String ? new String(filtered, StandardCharsets.UTF_8) : filtered;
    }

    private @Nullable String filterCell(String heading, String cell) throws IOException {
        Rule rule = rules.find(heading);
        if (rule != null && rule.excluded) {
            return null;
        }
        byte[] json = rule == null || rule.inner == null ? null : filterJson(rule.inner, null, Utf8.encode(cell), 1);
        return json == null ? cell : new String(json, StandardCharsets.UTF_8);
    }

    /** A registry value or a Java object as JSON; null if it has no such form. */
    private byte @Nullable [] toJson(Object value, PayloadFormat.@Nullable Lookup registry) throws IOException {
        Row row = new Row();
        try {
            if (registry != null && value instanceof byte[] bytes) {
                new RegistryValueReader(new ByteWindow(bytes), registry, row, ReadLimits.HIGHEST, null).next();
            } else {
                new RowBuilder(row, value, ReadLimits.HIGHEST).add(value);
            }
        } catch (RowFault noJson) {
            return null;
        }
        return toJson(row);
    }

    /** Null unless the file is the letter of one row. */
    private byte @Nullable [] avroToJson(byte[] file) throws IOException {
        Row row = new Row();
        try (RowReader rows =
                new AvroFileReader(new ByteArrayInputStream(file), AvroFormat::new, row, ReadLimits.HIGHEST)) {
            byte[] json = rows.next() ? toJson(row) : null;
            return json == null || rows.next() ? null : json;
        } catch (BodyFault damaged) {
            return null;
        }
    }

    private byte @Nullable [] toJson(Row row) {
        if (row.fault() != null) {
            return null;
        }
        return envelopes != null && row.tokens().kind(Tokens.ROOT) == Kind.OBJECT
                ? envelopes.toJson(row)
                : JsonText.of(row.tokens(), Tokens.ROOT);
    }

    /** Filters as far as maps, lists and bytes go. Returns the same instance if it has found nothing. */
    @SuppressWarnings("ReferenceEquality")
    private static Object filterPlain(FieldRules rules, Object value, int depth) throws IOException {
        boolean changed = false;
        if (value instanceof byte[] bytes) {
            byte[] filtered = filterJson(rules, null, bytes, depth);
            return filtered == null ? value : filtered;
        } else if (value instanceof Map<?, ?> fields && !(value instanceof MalformedCsvRow)) {
            Map<@Nullable Object, @Nullable Object> kept = new LinkedHashMap<>();
            for (Map.Entry<?, ?> field : fields.entrySet()) {
                Rule rule = rules.find(Tokens.withoutByteOrderMark(String.valueOf(field.getKey())));
                Object inner = field.getValue();
                if (rule != null && rule.inner != null && inner != null) {
                    inner = filterPlain(rule.inner, inner, depth + 1);
                }
                if (rule == null || !rule.excluded) {
                    kept.put(field.getKey(), inner);
                }
                changed |= inner != field.getValue();
            }
            return changed || kept.size() < fields.size() ? kept : value;
        } else if (value instanceof Collection<?> elements && depth < ReadLimits.HIGHEST.maxDepth()) {
            List<@Nullable Object> kept = new ArrayList<>();
            for (Object element : elements) {
                kept.add(element == null ? null : filterPlain(rules, element, depth + 1));
                changed |= kept.get(kept.size() - 1) != element;
            }
            return changed ? kept : value;
        }
        return value;
    }

    /** Null if the JSON has no excluded field, or is malformed. */
    private static byte @Nullable [] filterJson(
            FieldRules rules, @Nullable FieldRules everywhere, byte[] json, int depth) throws IOException {
        JsonFilter filter = new JsonFilter(new ByteWindow(json), everywhere, depth);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        filter.copyAll(rules, out);
        return filter.changed ? out.toByteArray() : null;
    }

    /** Works on a stream, because a row that is refused for its size or depth must lose its excluded fields too. */
    private static final class JsonFilter {
        private final JsonStream json;
        private final @Nullable FieldRules everywhere;
        private int depth;

        /** Whether what it has written is whole, and differs from what it has read. */
        boolean changed;

        JsonFilter(ByteWindow window, @Nullable FieldRules everywhere, int depth) {
            this.everywhere = everywhere;
            this.json = new JsonStream(window);
            this.depth = depth;
        }

        void copyAll(FieldRules rules, OutputStream out) throws IOException {
            try {
                for (boolean isFirst = true; json.peekDocument() != JsonStream.END; isFirst = false) {
                    if (!isFirst) {
                        out.write('\n');
                    }
                    copyValue(rules, out);
                }
            } catch (MalformedException notJson) {
                changed = false;
            }
        }

        private void copyValue(@Nullable FieldRules rules, OutputStream out) throws IOException {
            int first = json.peek();
            if (rules != null && depth < ReadLimits.HIGHEST.maxDepth()) {
                if (first == '{' || first == '[') {
                    copyContainer(rules, first == '{', out);
                    return;
                } else if (copyJsonInText(rules, out)) {
                    return;
                }
            }
            json.copyTo(out);
            json.passValue();
            json.copyTo(null);
        }

        private void copyContainer(FieldRules rules, boolean isObject, OutputStream out) throws IOException {
            depth++;
            json.accept(isObject ? '{' : '[');
            out.write(isObject ? '{' : '[');
            boolean hasWritten = false;
            for (boolean isFirst = true; json.nextEntry(isObject, isFirst); isFirst = false) {
                Rule rule = isObject ? find(rules, json.peekName()) : null;
                if (rule != null && rule.excluded) {
                    changed = true;
                    json.passName();
                    json.passValue();
                    continue;
                }
                if (hasWritten) {
                    out.write(',');
                }
                hasWritten = true;
                if (isObject) {
                    json.copyTo(out);
                    json.passName();
                    json.copyTo(null);
                }
                FieldRules inner = rule == null || rule.inner == null ? everywhere : rule.inner;
                copyValue(isObject ? inner : rules, out);
            }
            out.write(isObject ? '}' : ']');
            depth--;
        }

        private @Nullable Rule find(FieldRules rules, String name) {
            Rule rule = rules.find(name);
            return rule != null || everywhere == null ? rule : everywhere.find(name);
        }

        /** Returns false, with nothing read, unless the next value is text whose JSON has an excluded field. */
        private boolean copyJsonInText(FieldRules rules, OutputStream out) throws IOException {
            Tokens text = json.peekText(LONGEST_TEXT);
            if (text == null || !JsonText.mayHoldFields(text, Tokens.ROOT)) {
                return false;
            }
            int start = text.start(Tokens.ROOT);
            byte[] inner = Arrays.copyOfRange(text.bytes(Tokens.ROOT), start, start + text.length(Tokens.ROOT));
            byte[] filtered = filterJson(rules, everywhere, inner, depth + 1);
            if (filtered == null) {
                return false;
            }
            changed = true;
            json.passValue();
            out.write('"');
            out.write(JsonStringEncoder.getInstance().quoteAsUTF8(new String(filtered, StandardCharsets.UTF_8)));
            out.write('"');
            return true;
        }
    }
}
