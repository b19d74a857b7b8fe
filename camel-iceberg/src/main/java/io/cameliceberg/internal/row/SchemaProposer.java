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
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Works out the schema that some rows need, for a new table or for schema evolution.
 *
 * <p>Each row is written on trial to a scratch block, under the schema that it would bring about. Only if that
 * succeeds does the row change the proposal, so a bad row never adds a column or retypes one.
 */
public final class SchemaProposer {
    /** A later row can turn a long column into a double that an earlier row no longer fits. Then all start again. */
    private static final int MAX_ROUNDS = 4;

    private static final int ENOUGH_ROWS = 10_000;
    private static final long ENOUGH_BYTES = 8 << 20;

    /**
     * @param rejected the rows that the schema does not take, which add nothing to it
     * @param widths what {@link RetypeRules#noteNumbers} is going to hear of the rows, by the full names of the columns
     */
    public record Proposal(Schema schema, Map<Row, RowFault> rejected, Map<String, NumberWidth> widths) {}

    private final ValueOptions values;
    private final TextRules textRules;
    private final CellTypes cells;
    private final SchemaInference inference;
    private final InferenceOptions options;
    private final boolean addsFields;
    private final Map<Row, RowFault> rejected = new HashMap<>();
    private final Map<Object, RowFault> condemned = new HashMap<>();
    /** The schemas whose columns the draft has. */
    private final Set<WriterSchema> described = new HashSet<>();

    private final SchemaDraft start;
    private final RetypeRules retypes;
    private final Map<String, NumberWidth> widths = new HashMap<>();

    private SchemaDraft draft;
    private RowWriter writer;

    /**
     * @param addsFields whether fields may get columns; columns are widened, and one added for rescue, regardless
     * @param ofTable is asked about the columns that the table has already
     */
    public SchemaProposer(
            SchemaDraft start, boolean addsFields, ValueOptions values, InferenceOptions options, RetypeRules ofTable) {
        this.start = start;
        this.retypes = new TrialRules(ofTable);
        this.values = values;
        this.textRules = new TextRules(options.declared(), start.isManaged());
        this.cells = new CellTypes(values, options);
        this.inference = new SchemaInference(options, new TemporalParser(values.times())::read, cells);
        this.options = options;
        this.addsFields = addsFields;
        this.draft = start;
        this.writer = new RowWriter(start.schema(), values, textRules);
    }

    public static boolean areEnough(long rows, long bytes) {
        return rows >= ENOUGH_ROWS || bytes >= ENOUGH_BYTES;
    }

    /** Call it once, and without {@link #add}. */
    public Proposal propose(List<Row> rows) {
        inference.expect(start, rows);
        cells.expect(rows);
        RowWriter startWriter = writer;
        if (values.widens() && !start.schema().columns().isEmpty()) {
            rows.forEach(this::noteNumbers);
        }
        for (int round = 1; round <= MAX_ROUNDS; round++) {
            draft = start;
            writer = startWriter;
            described.clear();
            rows.forEach(this::admit);
            if (rejectCondemnedFiles(rows)) {
                continue;
            }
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
        return new Proposal(draft.inOrderOf(kept), rejected, widths);
    }

    /** A file that is refused whole has no say in the schema. Returns whether one has just been found. */
    private boolean rejectCondemnedFiles(List<Row> rows) {
        int before = condemned.size();
        for (Row row : rejected.isEmpty() ? List.<Row>of() : rows) {
            RowFault fault = rejected.get(row);
            if (fault != null && fault.condemnsBody()) {
                condemned.putIfAbsent(fileOf(row), fault);
            }
        }
        if (condemned.size() == before) {
            return false;
        }
        List<Row> others = new ArrayList<>();
        for (Row row : rows) {
            RowFault fault = condemned.get(fileOf(row));
            if (fault == null) {
                others.add(row);
            } else {
                rejected.put(row, fault);
            }
        }
        cells.expect(others);
        return true;
    }

    /** What only the rows of one file share: the headings of CSV, or the schema of Parquet. Else the row itself. */
    private static Object fileOf(Row row) {
        Object shared = row.headings() == null ? row.writerSchema() : row.headings();
        return shared == null ? row : shared;
    }

    /** So that an integer which no double equals keeps its column, even if it comes after a fraction. */
    private void noteNumbers(Row row) {
        try {
            writer.block().clear();
            writer.write(row.tokens(), true, retypes);
        } catch (RowFault fault) {
            // The row is judged when it is admitted.
        }
    }

    /**
     * For rows that come one after another: grows {@link #draft} for this one, or returns why it is rejected. Not for rows of
     * CSV, which show their types only together.
     */
    public @Nullable RowFault add(Row row) {
        admit(row);
        return rejected.remove(row);
    }

    public SchemaDraft draft() {
        return draft;
    }

    /** Takes back the rows that were added since the draft was this one. */
    public void goBackTo(SchemaDraft earlier) {
        if (!earlier.equals(draft)) {
            draft = earlier;
            writer = writerFor(earlier.schema());
            described.clear();
        }
    }

    /** A writer with the same rules, to check rows against a schema that was made from the draft. */
    public RowWriter writerFor(Schema schema) {
        return new RowWriter(schema, values, textRules);
    }

    private void admit(Row row) {
        if (rejected.containsKey(row)) {
            return;
        }
        try {
            SchemaDraft candidate = addsFields ? inference.extend(withWriterColumns(row), row.tokens()) : draft;
            RowWriter trial = candidate.equals(draft) ? writer : writerFor(candidate.schema());
            for (RequiredChange needs = tryRow(trial, row); needs != null; needs = tryRow(trial, row)) {
                candidate = candidate.applying(needs);
                trial = writerFor(candidate.schema());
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

    private @Nullable RequiredChange tryRow(RowWriter trial, Row row) {
        trial.block().clear();
        return trial.write(row.tokens(), false, retypes);
    }

    /** A column that is not committed yet may get any type that keeps the numbers of the other rows. */
    private final class TrialRules implements RetypeRules {
        private final RetypeRules ofTable;

        TrialRules(RetypeRules ofTable) {
            this.ofTable = ofTable;
        }

        @Override
        public @Nullable String refusal(Retype retype) {
            String refusal =
                    start.schema().findField(retype.field().fieldId()) == null ? null : ofTable.refusal(retype);
            return refusal != null
                            || widths.getOrDefault(retype.column(), NumberWidth.NONE)
                                    .fits(retype.type())
                    ? refusal
                    : LOSES_VALUES;
        }

        @Override
        public void noteNumbers(Types.NestedField field, String column, NumberWidth width) {
            widths.merge(column, width, NumberWidth::union);
        }
    }
}
