package io.cameliceberg.internal.read;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.scan.BoundFilter;
import io.cameliceberg.internal.scan.ExtraColumns;
import io.cameliceberg.internal.scan.RowFilter;
import io.cameliceberg.internal.syntax.ColumnName;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.StructType;

/**
 * Which rows and columns are wanted, before a table is known.
 *
 * @param select empty for every column
 * @param values how the filter's values are spelt
 */
public record Query(RowFilter filter, List<ColumnName> select, boolean caseSensitive, ValueOptions values) {
    /** Plans the scan. No data file is opened until a row is asked for. */
    public ScanIterator run(TableState state, Map<String, ?> headers, long limit) {
        Selection selection = bind(state, headers);
        return new ScanIterator(state.loaded(), Scans.whole(state, selection), selection, RowPosition.START, limit);
    }

    Selection bind(TableState state, Map<String, ?> headers) {
        Schema schema = state.schema();
        BoundFilter bound = filter.bind(state.loaded().name(), schema, headers, values, caseSensitive);
        StructType selected = select.isEmpty() ? schema.asStruct() : selected(state);
        return new Selection(
                bound, selected, ExtraColumns.widen(selected, TypeUtil.select(schema.asStruct(), bound.fieldIds())));
    }

    private StructType selected(TableState state) {
        StructType selected = StructType.of();
        for (ColumnName name : select) {
            try {
                int id = name.resolve(state.schema(), caseSensitive).fieldId();
                selected = ExtraColumns.widen(
                        selected, TypeUtil.select(state.schema().asStruct(), Set.of(id)));
            } catch (IllegalArgumentException missing) {
                throw state.loaded()
                        .refusal(ErrorCode.INVALID_OPTION, "select does not suit it: " + missing.getMessage() + ".");
            }
        }
        return selected;
    }
}
