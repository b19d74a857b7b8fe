package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;

/** Takes text, a number or boolean as it was written, and an object or array as compact JSON. */
final class StringWriter extends BytesColumnWriter {
    StringWriter(Site site) {
        super(site);
    }

    @Override
    boolean write(Tokens row, int value, int repetition) {
        Kind kind = row.kind(value);
        if (kind == Kind.NULL || kind == Kind.BYTES) {
            return false;
        }
        if (kind.isContainer()) {
            add(JsonText.of(row, value), repetition);
        } else {
            add(row, value, repetition);
        }
        return true;
    }
}
