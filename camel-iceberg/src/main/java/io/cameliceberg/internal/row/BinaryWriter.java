package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import java.util.Arrays;
import java.util.Base64;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Binary, fixed, and geometry or geography as WKB. Takes bytes, Base64 text, or a source's string as UTF-8. */
final class BinaryWriter extends BytesColumnWriter {
    private static final int ANY = -1;

    private final int length;
    private final boolean spatial;

    BinaryWriter(Site site) {
        super(site);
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
            decoded =
                    Base64.getDecoder().decode(Arrays.copyOfRange(row.bytes(value), start, start + row.length(value)));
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
