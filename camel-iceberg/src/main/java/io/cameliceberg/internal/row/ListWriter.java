package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;

/** Takes an array. */
final class ListWriter extends FieldWriter {
    private final FieldWriter element;
    private final int elementRepetition;

    ListWriter(Site site, FieldWriter element) {
        super(site);
        this.element = element;
        this.elementRepetition = site.repetition() + 1;
    }

    @Override
    boolean write(Tokens row, int value, int repetition) {
        if (row.kind(value) != Kind.ARRAY) {
            return false;
        }
        int first = value + 1;
        int end = value + row.length(value);
        if (first == end) {
            writeEmpty(repetition);
        }
        for (int token = first; token < end; token = row.next(token)) {
            element.accept(row, token, token == first ? repetition : elementRepetition);
        }
        return true;
    }
}
