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
final class AvroFormat implements PayloadFormat {
    private final boolean isUnion;
    private final List<Schema> rowTypes;
    private final Map<Integer, WriterSchema> columns = new ConcurrentHashMap<>();

    AvroFormat(SchemaSources sources) {
        // Registries accept names and defaults that the specification does not, and neither affects decoding.
        Schema.Parser parser = new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
        sources.references().values().stream().distinct().forEach(parser::parse);
        Schema schema = parser.parse(sources.text());
        this.isUnion = schema.isUnion();
        this.rowTypes = isUnion ? schema.getTypes() : List.of(schema);
    }

    @Override
    public void decode(byte[] value, int from, RowBuilder row) throws IOException {
        AvroInput input = new AvroInput(value, from);
        int branch = isUnion ? input.choice(rowTypes.size()) : 0;
        new AvroTokens(input, row).value(rowTypes.get(branch));
        input.expectEnd();
        row.describe(columns.computeIfAbsent(branch, index -> AvroColumns.of(rowTypes.get(index))));
    }
}
