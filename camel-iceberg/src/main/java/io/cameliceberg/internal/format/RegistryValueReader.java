package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads a body in a schema registry's framing as one row: a zero byte, a big-endian schema id and the payload. */
final class RegistryValueReader implements RowReader {
    /** No JSON in UTF-8 starts with it. */
    private static final byte MAGIC = 0;

    private static final int HEADER_BYTES = 1 + Integer.BYTES;

    private final ByteWindow body;
    private final PayloadFormat.Lookup formats;
    private final Row row;
    private final ReadLimits limits;
    private final @Nullable RefusedRows refused;
    private boolean done;

    RegistryValueReader(
            ByteWindow body, PayloadFormat.Lookup formats, Row row, ReadLimits limits, @Nullable RefusedRows refused) {
        this.body = body;
        this.formats = formats;
        this.row = row;
        this.limits = limits;
        this.refused = refused;
    }

    static boolean matches(ByteWindow body) throws IOException {
        return body.has(1) && body.bytes[body.position] == MAGIC;
    }

    @Override
    public boolean next() throws IOException {
        if (done) {
            return false;
        }
        done = true;
        if (body.has(limits.maxRowBytes() + 1)) {
            refuse(
                    refused == null ? new byte[0] : refused.cut(body, new BadRowEnd(BadRowEnd.Rule.BODY)),
                    limits.tooLarge());
        } else if (body.available() == body.bytes.length) {
            decode(body.bytes);
        } else {
            decode(Arrays.copyOfRange(body.bytes, body.position, body.limit));
        }
        return true;
    }

    private void decode(byte[] value) {
        if (value.length < HEADER_BYTES) {
            refuse(value, invalid("it starts with the magic byte, but is too short to hold a schema id"));
            return;
        }
        int id = ByteBuffer.wrap(value).getInt(1);
        PayloadFormat format = formats.find(id).orElse(null);
        if (format == null) {
            refuse(value, invalid("its schema id is " + id + ", which the registry does not know"));
            return;
        }
        try {
            format.decode(value, HEADER_BYTES, new RowBuilder(row, value, limits));
        } catch (RowFault fault) {
            refuse(value, fault);
        } catch (IOException | RuntimeException damaged) {
            // The decoders report damage with all kinds of unchecked exceptions.
            String reason = damaged instanceof EOFException ? "it ends too soon" : String.valueOf(damaged.getMessage());
            refuse(value, invalid("it does not decode with schema " + id + ": " + Excerpts.of(reason)));
        }
    }

    private static RowFault invalid(String reason) {
        return new RowFault(ErrorCode.INVALID_ROW, reason.endsWith(".") ? reason : reason + ".");
    }

    private void refuse(Object value, RowFault fault) {
        row.setOriginal(value, false);
        row.reject(fault);
    }
}
