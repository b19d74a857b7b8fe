package io.cameliceberg.internal.format.registry;

import io.cameliceberg.internal.format.PayloadFormat;
import io.cameliceberg.internal.format.RowBuilder;
import io.cameliceberg.internal.format.WriterSchema;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;

/** Avro's binary encoding. A union at the top is a topic with several kinds of row, so its branch is the row. */
public final class AvroFormat implements PayloadFormat {
    private final Schema schema;
    private final boolean isUnion;
    private final List<Schema> rowTypes;
    private final Map<Integer, WriterSchema> columns = new ConcurrentHashMap<>();

    /** For the schema of a container file. */
    public AvroFormat(String schema) {
        this(new SchemaSources(SchemaSources.AVRO, schema, Map.of()));
    }

    AvroFormat(SchemaSources sources) {
        // Registries accept names and defaults that the specification does not, and neither affects decoding.
        Schema.Parser parser = new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
        sources.references().values().stream().distinct().forEach(parser::parse);
        this.schema = parser.parse(sources.text());
        this.isUnion = schema.isUnion();
        this.rowTypes = isUnion ? schema.getTypes() : List.of(schema);
    }

    public Schema schema() {
        return schema;
    }

    @Override
    public void decode(byte[] value, int from, RowBuilder row) throws IOException {
        AvroInput input = new AvroInput(value, from, value.length);
        decode(input, row);
        input.expectEnd();
    }

    /** Builds the first of the rows in {@code bytes[from..to)}, and returns where it ends. */
    public int decodeNext(byte[] bytes, int from, int to, RowBuilder row) throws IOException {
        AvroInput input = new AvroInput(bytes, from, to);
        decode(input, row);
        return input.position();
    }

    /** Returns where the first of the rows in {@code bytes[from..to)} ends, whatever its values are. */
    public int skipNext(byte[] bytes, int from, int to) throws IOException {
        AvroInput input = new AvroInput(bytes, from, to);
        input.skip(schema, 0);
        return input.position();
    }

    private void decode(AvroInput input, RowBuilder row) throws IOException {
        int branch = isUnion ? input.choice(rowTypes.size()) : 0;
        new AvroTokens(input, row).value(rowTypes.get(branch));
        row.describe(columns.computeIfAbsent(branch, index -> AvroColumns.of(rowTypes.get(index))));
    }
}
