package io.cameliceberg.internal.row;

import io.cameliceberg.internal.column.NumberColumn;

/** A slot whose values fit 64 bits. */
abstract class NumberColumnWriter extends FieldWriter {
    final NumberColumn column;

    NumberColumnWriter(Site site) {
        super(site);
        this.column = (NumberColumn) site.leaves()[0];
    }

    @Override
    void writeDefault(Object value, int repetition) {
        column.add(repetition, ((Number) value).longValue());
    }
}
