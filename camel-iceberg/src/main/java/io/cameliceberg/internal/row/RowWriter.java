package io.cameliceberg.internal.row;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.column.Column;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.schema.Names;
import io.cameliceberg.internal.schema.RequiredChange;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** A schema compiled to slots, which write rows into its block. One thread uses it at a time. */
public final class RowWriter {
    /** A column keeps each level in a byte. */
    private static final int HIGHEST_LEVEL = 255;

    private final RowBlock block;
    private final RowContext state;
    private final FieldWriter root;
    private @Nullable RescueWriter rescue;
    private int nextLeaf;

    /** For values that are not bound for a user's table. */
    public RowWriter(Schema schema, ValueOptions options) {
        this(schema, options, TextRules.NONE);
    }

    /** @throws RowFault if the schema is nested too deeply to write */
    public RowWriter(Schema schema, ValueOptions options, TextRules textRules) {
        this.block = RowBlock.of(schema);
        this.state = new RowContext(schema.asStruct(), options, textRules);
        this.root = compile(Types.NestedField.required(0, "row", schema.asStruct()), 0, 0, false, List.of());
    }

    public TextRules textRules() {
        return state.textRules;
    }

    public RowBlock block() {
        return block;
    }

    /**
     * Adds a row to the block, or leaves the block as it was.
     *
     * @param mayAddFields whether a field with no column calls for one, rather than for the {@code unknownFields} rule
     * @return null if the row was added, else the change of schema that it needs first
     * @throws RowFault if no change of schema would do
     */
    public @Nullable RequiredChange write(Tokens row, boolean mayAddFields) {
        state.startRow(mayAddFields);
        try {
            root.write(row, Tokens.ROOT, 0);
            state.refuseUnknownField(row);
            if (rescue != null) {
                rescue.finishRow(row);
            }
        } catch (RowFault fault) {
            block.rollBack();
            throw fault;
        }
        RequiredChange needs = state.needs(rescue != null);
        if (needs == null) {
            block.endRow();
        } else {
            block.rollBack();
        }
        return needs;
    }

    private FieldWriter compile(
            Types.NestedField field, int parentLevel, int repetition, boolean inKey, List<String> path) {
        int definition = parentLevel + (field.isOptional() ? 1 : 0);
        if (definition >= HIGHEST_LEVEL) {
            throw new RowFault(ErrorCode.LIMIT_EXCEEDED, "its columns are nested more deeply than can be written.");
        }
        Type type = field.type();
        int firstLeaf = nextLeaf;
        List<Types.NestedField> inner =
                type.isNestedType() ? type.asNestedType().fields() : List.of();
        int repeats = type.isListType() || type.isMapType() ? 1 : 0;
        FieldWriter[] children = new FieldWriter[inner.size()];
        for (int i = 0; i < children.length; i++) {
            boolean key = inKey || (type.isMapType() && i == 0);
            List<String> innerPath =
                    Stream.concat(path.stream(), Stream.of(inner.get(i).name())).toList();
            children[i] = compile(inner.get(i), definition + repeats, repetition + repeats, key, innerPath);
        }
        nextLeaf += type.isVariantType() ? 2 : type.isNestedType() || type.typeId() == Type.TypeID.UNKNOWN ? 0 : 1;
        Column[] leaves = new Column[nextLeaf - firstLeaf];
        for (int i = 0; i < leaves.length; i++) {
            leaves[i] = block.column(firstLeaf + i);
        }
        FieldWriter.Site site = new FieldWriter.Site(field, path, definition, repetition, inKey, leaves, state);
        if (path.size() == 1
                && state.options.rescues()
                && Names.fold(field.name()).equals(Names.RESCUED)) {
            return rescueSlot(site);
        }
        return slot(site, children);
    }

    private FieldWriter rescueSlot(FieldWriter.Site site) {
        if (site.field().type().typeId() != Type.TypeID.STRING) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot rescue values (unknownFields, onTypeMismatch): the column _rescued is not a string.");
        }
        rescue = new RescueWriter(site);
        return rescue;
    }

    private static FieldWriter slot(FieldWriter.Site site, FieldWriter[] children) {
        return switch (site.field().type().typeId()) {
            case STRUCT -> new StructWriter(site, children);
            case LIST -> new ListWriter(site, children[0]);
            case MAP -> new MapWriter(site, children[0], children[1]);
            case BOOLEAN -> new BooleanWriter(site);
            case INTEGER, LONG -> new IntegerWriter(site);
            case FLOAT, DOUBLE -> new FloatingWriter(site);
            case DECIMAL -> new DecimalWriter(site);
            case DATE -> new DateWriter(site);
            case TIME -> new TimeWriter(site);
            case TIMESTAMP, TIMESTAMP_NANO -> new TimestampWriter(site);
            case STRING -> new StringWriter(site);
            case UUID -> new UuidWriter(site);
            case BINARY, FIXED, GEOMETRY, GEOGRAPHY -> new BinaryWriter(site);
            case VARIANT -> new VariantWriter(site);
            case UNKNOWN ->
                new FieldWriter(site) {
                    @Override
                    boolean write(Tokens row, int value, int repetition) {
                        return false;
                    }
                };
        };
    }
}
