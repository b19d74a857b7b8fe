package io.cameliceberg.internal.row;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.schema.InferenceOptions;
import io.cameliceberg.internal.schema.RequiredChange;
import io.cameliceberg.internal.schema.SchemaDraft;
import io.cameliceberg.internal.schema.SchemaInference;
import io.cameliceberg.internal.schema.WriterColumns;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Works out the schema that some rows need, for a new table or for schema evolution.
 *
 * <p>Each row is written on trial to a scratch block, under the schema that it would bring about. Only if that
 * succeeds does the row change the proposal, so a bad row never adds a column.
 */
public final class SchemaProposer {
    /** A later row can turn a long column into a double that an earlier row no longer fits. Then all start again. */
    private static final int MAX_ROUNDS = 4;

    private static final int ENOUGH_ROWS = 10_000;
    private static final long ENOUGH_BYTES = 8 << 20;

    /** @param rejected the rows that the schema does not take, which add nothing to it */
    public record Proposal(Schema schema, Map<Row, RowFault> rejected) {}

    private final ValueOptions values;
    private final TextRules textRules;
    private final SchemaInference inference;
    private final InferenceOptions options;
    private final boolean addsFields;
    private final Map<Row, RowFault> rejected = new HashMap<>();
    /** The schemas whose columns the draft has. */
    private final Set<WriterSchema> described = new HashSet<>();

    private SchemaDraft draft;
    private RowWriter writer;

    private SchemaProposer(SchemaDraft start, boolean addsFields, ValueOptions values, InferenceOptions options) {
        this.values = values;
        this.textRules = new TextRules(options.declared(), start.isManaged());
        this.inference = new SchemaInference(options, new TemporalParser(values.times())::read);
        this.options = options;
        this.addsFields = addsFields;
        this.draft = start;
        this.writer = new RowWriter(start.schema(), values, textRules);
    }

    public static boolean areEnough(long rows, long bytes) {
        return rows >= ENOUGH_ROWS || bytes >= ENOUGH_BYTES;
    }

    /** @param addsFields whether fields may get columns; columns are widened, and one added for rescue, regardless */
    public static Proposal propose(
            SchemaDraft start, List<Row> rows, boolean addsFields, ValueOptions values, InferenceOptions options) {
        return new SchemaProposer(start, addsFields, values, options).propose(rows);
    }

    private Proposal propose(List<Row> rows) {
        SchemaDraft start = draft;
        inference.expect(start, rows);
        RowWriter startWriter = writer;
        for (int round = 1; round <= MAX_ROUNDS; round++) {
            draft = start;
            writer = startWriter;
            described.clear();
            rows.forEach(this::admit);
            int rejectedByThemselves = rejected.size();
            rows.forEach(this::admit);
            if (rejected.size() == rejectedByThemselves) {
                break;
            }
        }
        if (draft.schema().columns().isEmpty()) {
            RowFault empty = new RowFault(
                    ErrorCode.INVALID_ROW,
                    "it has no value to make a column from, and a new table needs one. Set columns.");
            rows.forEach(row -> rejected.putIfAbsent(row, empty));
        }
        List<Row> kept = rows.stream().filter(row -> !rejected.containsKey(row)).toList();
        return new Proposal(draft.inOrderOf(kept), rejected);
    }

    private void admit(Row row) {
        if (rejected.containsKey(row)) {
            return;
        }
        try {
            SchemaDraft candidate = addsFields ? inference.extend(withWriterColumns(row), row.tokens()) : draft;
            RowWriter trial = candidate.equals(draft) ? writer : new RowWriter(candidate.schema(), values, textRules);
            for (RequiredChange needs = tryRow(trial, row); needs != null; needs = tryRow(trial, row)) {
                candidate = candidate.applying(needs);
                trial = new RowWriter(candidate.schema(), values, textRules);
            }
            draft = candidate;
            writer = trial;
            if (row.writerSchema() != null) {
                described.add(row.writerSchema());
            }
        } catch (RowFault fault) {
            rejected.put(row, fault);
        }
    }

    private SchemaDraft withWriterColumns(Row row) {
        WriterSchema schema = row.writerSchema();
        return schema == null || described.contains(schema) ? draft : WriterColumns.extend(draft, schema, options);
    }

    private static @Nullable RequiredChange tryRow(RowWriter trial, Row row) {
        trial.block().clear();
        return trial.write(row.tokens(), false);
    }
}
