package io.cameliceberg.internal.row;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.FieldPaths;
import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.row.BytesWriters.StringWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The column {@code _rescued}, which is written after the rest of its row. */
final class RescueWriter extends FieldWriter {
    private static final int NONE = -1;

    private final StringWriter column;
    /** The row's own value for this column, as a row read from another table has. */
    private int own = NONE;

    RescueWriter(Placement placement) {
        super(placement);
        this.column = new StringWriter(placement);
    }

    @Override
    boolean write(Tokens row, int value, int repetition) {
        own = value;
        return true;
    }

    @Override
    void absent(Tokens row, int object, int repetition) {
        own = NONE;
    }

    void finishRow(Tokens row) {
        if (context.hasRescued()) {
            if (own != NONE && !row.isVoid(own)) {
                context.rescue(own);
            }
            column.add(JsonText.of(row, byPath(row, context.rescued())), 0);
        } else if (own == NONE) {
            column.absent(row, Tokens.ROOT, 0);
        } else {
            column.accept(row, own, 0);
        }
    }

    private static Map<String, Integer> byPath(Tokens row, int[] values) {
        List<String> paths = FieldPaths.of(row, values);
        Map<String, Integer> fields = new LinkedHashMap<>();
        for (int i = 0; i < values.length; i++) {
            if (fields.put(paths.get(i), values[i]) != null) {
                String path = Excerpts.of(paths.get(i));
                throw new RowFault(ErrorCode.INVALID_ROW, path, path + " stands twice in its object.");
            }
        }
        return fields;
    }
}
