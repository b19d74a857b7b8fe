package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.archive.AvroBlocks;
import io.cameliceberg.internal.format.registry.AvroFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.jspecify.annotations.Nullable;

/**
 * Reads the rows of an Avro container file, with the file's own schema. Only one row is held at a time. A row does not
 * say how long it is, so it is decoded from the bytes at hand, and decoded again if those turn out to be too few.
 */
final class AvroFileReader implements RowReader {
    /** Rows with no fields take no bytes, so nothing else would limit what a block claims. */
    private static final int MAX_EMPTY_ROWS = 10_000;

    private final AvroBlocks blocks;
    private final AvroFormat format;
    private final Row row;
    private final ReadLimits limits;
    private @Nullable ByteWindow block;
    private long rowsLeft;

    /** @param formats parses the text of a schema */
    AvroFileReader(InputStream body, Function<String, AvroFormat> formats, Row row, ReadLimits limits)
            throws IOException {
        this.blocks = new AvroBlocks(body);
        this.format = blocks.parseSchema(formats);
        this.row = row;
        this.limits = limits;
    }

    static boolean matches(byte[] body) {
        byte[] magic = DataFileConstants.MAGIC;
        return body.length >= magic.length && Arrays.equals(body, 0, magic.length, magic, 0, magic.length);
    }

    @Override
    public boolean next() throws IOException {
        while (block == null || rowsLeft == 0) {
            if (block != null && block.has(1)) {
                throw blocks.damaged(new IOException("a block holds more than its rows"));
            }
            AvroBlocks.Block next = blocks.next();
            if (next == null) {
                return false;
            }
            block = new ByteWindow(
                    next.content(), limits.maxRowBytes(), row.tokens().memory());
            block.fill();
            rowsLeft = next.rows();
        }
        read(block);
        rowsLeft--;
        return true;
    }

    private void read(ByteWindow window) throws IOException {
        OneRowFile original = new OneRowFile(format.schema());
        int end = -1;
        while (end < 0) {
            try {
                end = decode(window, original);
            } catch (IOException | RuntimeException unfinished) {
                if (!window.fill()) {
                    throw window.mayHaveMore() ? tooLarge() : blocks.damaged(unfinished);
                }
            }
        }
        if (end == window.position && rowsLeft > MAX_EMPTY_ROWS) {
            throw blocks.damaged(new IOException("a block claims " + rowsLeft + " rows of no bytes"));
        }
        original.datum = Arrays.copyOfRange(window.bytes, window.position, end);
        window.position = end;
    }

    /** The next row cannot be found without holding this one. */
    private BodyFault tooLarge() {
        return new BodyFault(
                ErrorCode.LIMIT_EXCEEDED,
                "a row of the Avro file is damaged, or larger than " + limits.maxRowBytes()
                        + " bytes. Raise maxRowBytes.");
    }

    /** Fills or rejects the row, and returns where it ends. */
    private int decode(ByteWindow window, OneRowFile original) throws IOException {
        try {
            return format.decodeNext(
                    window.bytes, window.position, window.limit, new RowBuilder(row, original, limits));
        } catch (RowFault fault) {
            row.setOriginal(original, false);
            row.reject(fault);
            return format.skipNext(window.bytes, window.position, window.limit);
        }
    }

    /** A row's dead letter: a container file of that row alone, so that a replay finds the same types. */
    private static final class OneRowFile implements Row.Encoded {
        private static final int SYNC_BYTES = 16;

        private final Schema schema;
        byte[] datum = new byte[0];

        OneRowFile(Schema schema) {
            this.schema = schema;
        }

        @Override
        public byte[] toBytes() {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (DataFileWriter<Object> file = new DataFileWriter<>(new GenericDatumWriter<>())) {
                // The marker between blocks is not random here, so that the same row gives the same letter.
                file.create(schema, bytes, new byte[SYNC_BYTES]).appendEncoded(ByteBuffer.wrap(datum));
            } catch (IOException impossible) {
                throw new UncheckedIOException(impossible);
            }
            return bytes.toByteArray();
        }
    }

    @Override
    public void close() throws IOException {
        blocks.close();
    }
}
