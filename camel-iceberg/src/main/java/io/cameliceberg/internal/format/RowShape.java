package io.cameliceberg.internal.format;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.FieldRules.NewName;
import io.cameliceberg.internal.format.FieldRules.Rule;
import io.cameliceberg.internal.format.cdc.DebeziumEnvelopes;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.format.cdc.SourceSchemas;
import io.cameliceberg.internal.format.cdc.UnloggedFields;
import io.cameliceberg.internal.format.copy.SourceTable;
import io.cameliceberg.internal.syntax.ColumnPath;
import io.cameliceberg.internal.syntax.Exclusions;
import io.cameliceberg.internal.syntax.Renames;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The options {@code rowsPath}, {@code exclude} and {@code rename} of one endpoint. Thread-safe.
 *
 * <p>{@link BodyReader} follows {@code rowsPath}. This class then applies the other two to each row's tokens, and to the
 * schema that the row brings, before anything else looks at its fields. The row as it arrived is left alone, so a dead
 * letter must pass through a {@link DeadLetterFilter}.
 */
public final class RowShape {
    public static final RowShape NONE = new RowShape(List.of(), Exclusions.NONE, Renames.NONE, false);

    private static final Logger LOG = LoggerFactory.getLogger(RowShape.class);
    private static final int MAX_SCHEMAS = 1024;

    private final List<String> rowsPath;
    private final boolean changesFields;
    private final boolean renames;
    private final FieldRules rules;

    /** The rules for a row as it arrived, which may be a change event. Null if nothing is excluded. */
    private final @Nullable FieldRules rulesOnArrival;

    private final @Nullable DebeziumEnvelopes envelopes;

    /** Each entry of {@code exclude} and {@code rename}, with its path. */
    private final Map<String, List<String>> entries = new LinkedHashMap<>();

    private final AtomicBoolean hasCheckedEntries = new AtomicBoolean();

    // A schema equals only itself, and rows of one schema must still share one after they are shaped.
    private final Cache<WriterSchema, WriterSchema> writerSchemas = newCache();
    private final Cache<WriterSchema, Optional<WriterSchema>> rowSchemas = newCache();
    private final Cache<SourceTable, SourceTable> tables = newCache();
    private final Cache<Object, Type> recordTypes = newCache();

    /** @param debezium whether the rows arrive inside change events */
    public RowShape(List<String> rowsPath, Exclusions exclusions, Renames renames, boolean debezium) {
        this.rowsPath = rowsPath;
        this.changesFields = !exclusions.isEmpty() || !renames.isEmpty();
        this.renames = !renames.isEmpty();
        this.rules = FieldRules.of(exclusions.paths(), renames);
        exclusions.paths().forEach(path -> entries.put("exclude=" + ColumnPath.format(path), path));
        renames.all().forEach(rename -> entries.put("rename=" + rename, rename.path()));
        this.rulesOnArrival = exclusions.isEmpty() ? null : debezium ? rules.inEnvelope() : rules;
        this.envelopes = debezium ? new DebeziumEnvelopes(ReadLimits.HIGHEST) : null;
    }

    private static <K, V> Cache<K, V> newCache() {
        return Caffeine.newBuilder()
                .weakKeys()
                .maximumSize(MAX_SCHEMAS)
                .executor(Runnable::run)
                .build();
    }

    /** Empty if each document is a row. */
    List<String> rowsPath() {
        return rowsPath;
    }

    /** The schema of the rows in a document, if the document has one that says. */
    @Nullable
    WriterSchema schemaOfRows(@Nullable WriterSchema document) {
        return document == null
                ? null
                : rowSchemas
                        .get(document, any -> Optional.ofNullable(document.ofRowsAt(rowsPath)))
                        .orElse(null);
    }

    /** The option as the errors about a whole document name it. */
    String describeRowsPath() {
        return "rowsPath=" + ColumnPath.format(rowsPath);
    }

    /** Whether a dead letter with this error holds a document, or a piece of one, and so is no row to write again. */
    public static boolean isAboutDocument(String error) {
        return error.contains("the document has no rowsPath=") || error.contains("the document around rowsPath=");
    }

    FieldRules rules() {
        return rules;
    }

    public boolean changesFields() {
        return changesFields;
    }

    /** Whether an error may quote input that has not been shaped. It may not if that could show an excluded value. */
    boolean allowsExcerpts() {
        return rulesOnArrival == null;
    }

    /** Whether {@code exclude} names a field of the row itself. A reader that then leaves it out has matched the entry. */
    boolean excludes(String field) {
        Rule rule = rules.find(field);
        if (rule == null || !rule.excluded) {
            return false;
        }
        rule.noteMatch();
        return true;
    }

    /** Whether {@code exclude} or {@code rename} names a field of the row itself. */
    boolean excludesOrRenames(String field) {
        Rule rule = rules.find(field);
        return rule != null && (rule.excluded || !rule.newNames.isEmpty());
    }

    /** Refuses an option that needs a field of each row, if no row can have that field once it is shaped. */
    public void checkKeeps(String option, List<String> path) {
        FieldRules level = rules;
        for (int i = 0; i < path.size() && level != null; i++) {
            String name = path.get(i);
            Rule rule = level.find(name);
            if (rule == null || level.isNewName(name)) {
                level = rule == null || !rule.newNames.isEmpty() ? null : rule.inner;
                continue;
            }
            String newName = rule.newNameOf(name, List.of(rule.name));
            if (rule.excluded || !newName.equals(name)) {
                throw new IcebergException(
                        ErrorCode.INVALID_OPTION,
                        option + " names " + ColumnPath.format(path) + ", but "
                                + (rule.excluded
                                        ? "exclude leaves " + name + " out."
                                        : "rename has " + name + " as " + newName + ". Use the new name."));
            }
            level = rule.inner;
        }
    }

    /**
     * On its first call, warns of the entries that have matched no field so far. A mistyped {@code exclude} would otherwise
     * store the field in silence.
     */
    public void warnOfUnmatchedEntries(String table) {
        if (hasCheckedEntries.getAndSet(true)) {
            return;
        }
        List<String> unmatched = entries.entrySet().stream()
                .filter(entry -> !rules.hasMatched(entry.getValue()))
                .map(Map.Entry::getKey)
                .toList();
        if (!unmatched.isEmpty()) {
            LOG.warn(
                    "No field of the first rows for {} matches {}. Unless the field is only rare, check its spelling and"
                            + " its level: it is being stored as it arrives.",
                    table,
                    String.join(" or ", unmatched));
        }
    }

    /** Whether {@link #warnOfUnmatchedEntries} has yet to be called. */
    public boolean hasUncheckedEntries() {
        return changesFields && !hasCheckedEntries.get();
    }

    /** Null if nothing is excluded. */
    public @Nullable DeadLetterFilter newDeadLetterFilter(RefusedRows refused) {
        return rulesOnArrival == null ? null : new DeadLetterFilter(rulesOnArrival, envelopes, refused);
    }

    /**
     * A row that arrived as a Java object, as JSON. A change event loses its schema there, so its values are decoded first:
     * a replay could not tell a date from its count of days.
     *
     * @throws RowFault if it has no JSON form
     */
    public byte[] toJson(Object arrived) throws IOException {
        if (envelopes != null) {
            Row event = new Row();
            new RowBuilder(event, arrived, ReadLimits.HIGHEST).add(arrived);
            if (event.fault() == null && event.tokens().kind(Tokens.ROOT) == Kind.OBJECT) {
                return envelopes.toJson(event);
            }
        }
        return JsonText.ofValue(arrived);
    }

    /**
     * Shapes a row that has no fault.
     *
     * @return the change, with its old row and its names shaped too
     */
    public RowChange apply(Row row, RowChange change) {
        Tokens tokens = row.tokens();
        apply(rules, tokens);
        WriterSchema writer = row.writerSchema();
        if (writer != null) {
            row.setWriterSchema(writerSchemas.get(writer, this::shape));
        } else if (renames) {
            Object schema = SourceSchemas.of(tokens);
            if (schema != null) {
                tokens.origin = recordTypes.get(schema, any -> shape(rules, SourceSchemas.columns(schema)));
            }
        }
        Tokens before = change.before();
        UnloggedFields omitted = change.omitted();
        if (before != null) {
            apply(rules, before);
        }
        return omitted == null
                ? change
                : new RowChange(
                        change.action(),
                        before,
                        shape(omitted),
                        change.isUpdate(),
                        change.changeType(),
                        change.origin());
    }

    private UnloggedFields shape(UnloggedFields omitted) {
        // The old key is copied, because a redelivered event gets the same tokens again.
        Tokens shared = omitted.oldKey();
        Tokens oldKey = shared == null ? null : shared.copy(shared.source, 0);
        if (oldKey != null) {
            apply(rules, oldKey);
        }
        return new UnloggedFields(
                names(omitted.unchanged()),
                names(omitted.lacking()),
                names(omitted.doubtful()),
                omitted.typed(),
                oldKey);
    }

    private List<String> names(List<String> fields) {
        List<String> names = new ArrayList<>(fields.size());
        for (String field : fields) {
            Rule rule = rules.find(field);
            if (rule == null || !rule.excluded) {
                names.add(rule == null ? field : rule.newNameOf(field, fields));
            }
        }
        return names;
    }

    /** The new names of a key's fields. An excluded one stays, since the rest of a key would not identify a row. */
    public List<String> keyNames(List<String> fields) {
        return !renames
                ? fields
                : fields.stream()
                        .map(field -> {
                            Rule rule = rules.find(field);
                            return rule == null ? field : rule.newNameOf(field, fields);
                        })
                        .toList();
    }

    /** Builds the shaped value behind the tokens, and then moves it to their start. Returns whether it differs. */
    static boolean apply(FieldRules rules, Tokens tokens) {
        int end = tokens.count;
        boolean changed = copy(rules, tokens, Tokens.ROOT);
        tokens.count -= end;
        System.arraycopy(tokens.tape, end, tokens.tape, 0, tokens.count);
        return changed;
    }

    private static boolean copy(FieldRules rules, Tokens tokens, int value) {
        Kind kind = tokens.kind(value);
        if (!kind.isContainer()) {
            return copyScalar(rules, tokens, value);
        }
        int container = tokens.open(kind);
        boolean changed = false;
        if (kind == Kind.OBJECT) {
            changed = copyFields(rules, tokens, value);
        } else {
            for (int element = value + 1, end = tokens.next(value); element < end; element = tokens.next(element)) {
                changed |= copy(rules, tokens, element);
            }
        }
        tokens.close(container);
        return changed;
    }

    private static boolean copyFields(FieldRules rules, Tokens tokens, int object) {
        boolean changed = false;
        BitSet speltExactly = null;
        int uncopied = object + 1;
        int end = tokens.next(object);
        for (int name = uncopied; name < end; name = tokens.next(name + 1)) {
            Rule rule = rules.find(tokens, name);
            if (rule == null) {
                continue;
            }
            rule.noteMatch();
            tokens.repeat(uncopied, name);
            uncopied = tokens.next(name + 1);
            if (rule.excluded) {
                changed = true;
                continue;
            }
            NewName newName = exactly(rule, tokens, name);
            if (newName == null && rule.newNames.size() == 1) {
                speltExactly = speltExactly == null ? speltExactly(rules, tokens, object) : speltExactly;
                newName = speltExactly.get(rule.index) ? null : rule.newNames.get(0);
            }
            if (newName == null) {
                tokens.repeat(name, name + 1);
            } else {
                changed = true;
                tokens.addOwn(Kind.TEXT, newName.bytes);
            }
            if (rule.inner == null) {
                tokens.repeat(name + 1, uncopied);
            } else {
                changed |= copy(rule.inner, tokens, name + 1);
            }
        }
        tokens.repeat(uncopied, end);
        return changed;
    }

    private static @Nullable NewName exactly(Rule rule, Tokens tokens, int name) {
        return rule.exactly(tokens.bytes(name), tokens.start(name), tokens.start(name) + tokens.length(name));
    }

    /** The renames that find a field of this object by its exact name, and so leave its other spellings alone. */
    private static BitSet speltExactly(FieldRules rules, Tokens tokens, int object) {
        BitSet found = new BitSet();
        for (int name = object + 1, end = tokens.next(object); name < end; name = tokens.next(name + 1)) {
            Rule rule = rules.find(tokens, name);
            if (rule != null && exactly(rule, tokens, name) != null) {
                found.set(rule.index);
            }
        }
        return found;
    }

    /** A path goes on inside text that holds JSON, as a database's {@code jsonb} column does. */
    private static boolean copyScalar(FieldRules rules, Tokens tokens, int value) {
        Tokens document = JsonText.mayHoldFields(tokens, value) ? JsonText.parseDocument(tokens, value) : null;
        if (document != null && apply(rules, document)) {
            tokens.addOwn(tokens.kind(value), JsonText.of(document, Tokens.ROOT));
            return true;
        }
        tokens.repeat(value, value + 1);
        return false;
    }

    private WriterSchema shape(WriterSchema writer) {
        StructType columns = columns(writer.columns());
        SourceTable table = writer.table();
        return table == null ? writer.with(columns) : new WriterSchema(columns, table(table));
    }

    /** A table that rows were read from, as if it had always had the shaped columns. */
    public SourceTable table(SourceTable table) {
        return changesFields ? tables.get(table, any -> table.withColumns(this::columns)) : table;
    }

    /** The columns that are not excluded, under their new names and with the same ids. */
    public StructType columns(StructType columns) {
        return changesFields ? shape(rules, columns).asStructType() : columns;
    }

    private static Type shape(FieldRules rules, Type type) {
        if (type instanceof Types.ListType list) {
            Type element = shape(rules, list.elementType());
            return list.isElementOptional()
                    ? Types.ListType.ofOptional(list.elementId(), element)
                    : Types.ListType.ofRequired(list.elementId(), element);
        }
        if (!(type instanceof StructType struct)) {
            return type;
        }
        List<String> names = struct.fields().stream().map(NestedField::name).toList();
        // If a new name is taken, one field stands for both. A row that has both is refused when it is written.
        Map<String, NestedField> fields = new LinkedHashMap<>();
        for (NestedField field : struct.fields()) {
            Rule rule = rules.find(field.name());
            if (rule == null) {
                fields.putIfAbsent(field.name(), field);
                continue;
            }
            rule.noteMatch();
            if (!rule.excluded) {
                String name = rule.newNameOf(field.name(), names);
                Type inner = rule.inner == null ? field.type() : shape(rule.inner, field.type());
                fields.putIfAbsent(
                        name,
                        NestedField.from(field).withName(name).ofType(inner).build());
            }
        }
        return StructType.of(List.copyOf(fields.values()));
    }
}
