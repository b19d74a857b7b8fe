package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;

/** Takes {@code true} and {@code false}, and that text in any letter case. */
final class BooleanWriter extends NumberColumnWriter {
    BooleanWriter(Site site) {
        super(site);
    }

    @Override
    boolean write(Tokens row, int value, int repetition) {
        Kind kind = row.kind(value);
        if (kind != Kind.BOOLEAN
                && !(kind == Kind.TEXT && (spells(row, value, "true") || spells(row, value, "false")))) {
            return false;
        }
        column.add(repetition, row.length(value) == "true".length() ? 1 : 0);
        return true;
    }

    private static boolean spells(Tokens row, int text, String word) {
        boolean same = row.length(text) == word.length();
        for (int i = 0; same && i < word.length(); i++) {
            same = (row.bytes(text)[row.start(text) + i] | 0x20) == word.charAt(i);
        }
        return same;
    }

    @Override
    void writeDefault(Object value, int repetition) {
        column.add(repetition, (Boolean) value ? 1 : 0);
    }
}
