package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;

/** Takes the canonical text of a UUID, in any letter case. {@code UUID.fromString} would take {@code 1-2-3-4-5} too. */
final class UuidWriter extends BytesColumnWriter {
    private static final String FORM = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

    private final byte[] uuid = new byte[16];

    UuidWriter(Site site) {
        super(site);
    }

    @Override
    boolean write(Tokens row, int value, int repetition) {
        if ((row.kind(value) != Kind.TEXT && row.kind(value) != Kind.UUID) || row.length(value) != FORM.length()) {
            return false;
        }
        byte[] text = row.bytes(value);
        int start = row.start(value);
        for (int i = 0, digits = 0; i < FORM.length(); i++) {
            int digit = Character.digit(text[start + i], 16);
            if (FORM.charAt(i) == '-' ? text[start + i] != '-' : digit < 0) {
                return false;
            }
            if (digit >= 0) {
                uuid[digits / 2] = (byte) (uuid[digits / 2] << 4 | digit);
                digits++;
            }
        }
        add(uuid, repetition);
        return true;
    }
}
