package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.row.FieldWriter.BytesColumnWriter;
import java.util.Arrays;
import java.util.Base64;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** The value rules of string, UUID and binary columns. */
final class BytesWriters {
    private BytesWriters() {}

    /** Takes text, a number or boolean as it was written, and an object or array as compact JSON. */
    static final class StringWriter extends BytesColumnWriter {
        StringWriter(Placement placement) {
            super(placement);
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

    /** Takes the canonical text of a UUID, in any letter case. {@code UUID.fromString} would take {@code 1-2-3-4-5} too. */
    static final class UuidWriter extends BytesColumnWriter {
        private static final String FORM = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

        private final byte[] uuid = new byte[16];

        UuidWriter(Placement placement) {
            super(placement);
        }

        @Override
        boolean write(Tokens row, int value, int repetition) {
            boolean isBytes = row.kind(value) == Kind.BYTES || row.kind(value) == Kind.TEXT_OR_BYTES;
            if (isBytes && row.length(value) == uuid.length && TextRules.isExact(row)) {
                add(row, value, repetition);
                return true;
            }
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

    /** Binary, fixed, and geometry or geography as WKB. Takes bytes, Base64 text, or a source's string as UTF-8. */
    static final class BinaryWriter extends BytesColumnWriter {
        private static final int ANY = -1;

        private final int length;
        private final boolean spatial;

        BinaryWriter(Placement placement) {
            super(placement);
            this.length = field.type() instanceof Types.FixedType fixed ? fixed.length() : ANY;
            this.spatial = length == ANY && field.type().typeId() != Type.TypeID.BINARY;
        }

        @Override
        boolean write(Tokens row, int value, int repetition) {
            if ((row.kind(value) == Kind.BYTES || row.kind(value) == Kind.TEXT_OR_BYTES) && fits(row.length(value))) {
                add(row, value, repetition);
                return true;
            }
            if (row.kind(value) != Kind.TEXT) {
                return false;
            }
            if (!spatial && textRules().isLiteral(row)) {
                if (fits(row.length(value))) {
                    add(row, value, repetition);
                }
                return fits(row.length(value));
            }
            int start = row.start(value);
            byte[] decoded;
            try {
                decoded = Base64.getDecoder()
                        .decode(Arrays.copyOfRange(row.bytes(value), start, start + row.length(value)));
            } catch (IllegalArgumentException notBase64) {
                return false;
            }
            if (fits(decoded.length)) {
                add(decoded, repetition);
            }
            return fits(decoded.length);
        }

        private boolean fits(int bytes) {
            return length == ANY ? bytes > 0 || !spatial : bytes == length;
        }
    }
}
