package io.cameliceberg.internal.scan;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.syntax.Condition;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Schema;

/** The {@code filter} option, read once and bound to a schema and a message's headers for each use. */
public final class RowFilter {
    /** Matches every row. */
    public static final RowFilter NONE = new RowFilter("filter", new Condition.All(List.of()));

    private final String option;
    private final Condition condition;
    private final Set<String> parameters = new LinkedHashSet<>();

    private RowFilter(String option, Condition condition) {
        this.option = option;
        this.condition = condition;
        collectParameters(condition);
    }

    /** @throws IcebergException {@code INVALID_OPTION}, with the position; blank text is no filter, and is refused */
    public static RowFilter parse(String option, String text) {
        return new RowFilter(option, Condition.parse(option, text));
    }

    /** The names of the headers that it binds. */
    public Set<String> parameters() {
        return Collections.unmodifiableSet(parameters);
    }

    /**
     * @param table for messages
     * @throws IcebergException {@code TYPE_MISMATCH} for a header that its column cannot hold; {@code INVALID_OPTION}
     *     for such a literal, a missing header or a missing column
     */
    public BoundFilter bind(
            String table, Schema schema, Map<String, ?> headers, ValueOptions values, boolean caseSensitive) {
        String cannot = "Cannot apply " + option + " to " + table + ": ";
        return new FilterBinding(schema, new FilterBinding.Operands(cannot, headers, values), caseSensitive)
                .bind(condition);
    }

    private void collectParameters(Condition part) {
        if (part instanceof Condition.All all) {
            all.parts().forEach(this::collectParameters);
        } else if (part instanceof Condition.Any any) {
            any.parts().forEach(this::collectParameters);
        } else if (part instanceof Condition.Not not) {
            collectParameters(not.inner());
        } else if (part instanceof Condition.Check check) {
            for (Condition.Operand operand : check.operands()) {
                if (operand instanceof Condition.Parameter parameter) {
                    parameters.add(parameter.header());
                }
            }
        }
    }
}
