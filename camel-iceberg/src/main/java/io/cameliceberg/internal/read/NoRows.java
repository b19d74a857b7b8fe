package io.cameliceberg.internal.read;

import io.cameliceberg.internal.format.FromTable;
import io.cameliceberg.internal.format.SourceTable;
import java.util.ArrayList;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The list of a read that found nothing. It has no row to carry the schema, so it does that itself. */
final class NoRows extends ArrayList<Map<String, @Nullable Object>> implements FromTable {
    private static final long serialVersionUID = 1L;

    private final transient SourceTable source;

    NoRows(SourceTable source) {
        this.source = source;
    }

    @Override
    public SourceTable source() {
        return source;
    }

    /** Whoever reads it back needs no class of ours. */
    private Object writeReplace() {
        return new ArrayList<>(this);
    }
}
