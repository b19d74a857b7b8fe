package io.cameliceberg.internal.format.parquet;

import java.io.InputStream;
import java.io.UncheckedIOException;
import shaded.parquet.org.apache.thrift.TBase;
import shaded.parquet.org.apache.thrift.TException;
import shaded.parquet.org.apache.thrift.protocol.TCompactProtocol;
import shaded.parquet.org.apache.thrift.transport.TIOStreamTransport;

/**
 * Parses a footer or a page header, which are Thrift structs. Parquet's {@code Util} would do that too, but lets a header of
 * a few bytes allocate 100 MB.
 */
final class ThriftInput extends InputStream {
    private final FileBytes file;
    private final long end;
    private final byte[] buffer;
    private long bufferStart;
    private int at;
    private int filled;

    private ThriftInput(FileBytes file, long start, long end, int bufferBytes) {
        this.file = file;
        this.end = end;
        this.buffer = new byte[bufferBytes];
        this.bufferStart = start;
    }

    /**
     * Fills a struct from some of the bytes {@code [start, end)}, and returns the position after it.
     *
     * @param what names the struct in an error
     */
    static long parse(TBase<?, ?> struct, String what, FileBytes file, long start, long end, int usualBytes) {
        ThriftInput input = new ThriftInput(file, start, end, usualBytes);
        try {
            struct.read(new TCompactProtocol(new TIOStreamTransport(input), end - start, end - start));
            return input.bufferStart + input.at;
        } catch (UncheckedIOException disk) {
            throw disk;
        } catch (TException | RuntimeException | StackOverflowError damage) {
            // Thrift skips unknown fields by recursion. Its message may quote statistics, which are values of rows.
            throw ParquetFile.damaged(what + " cannot be parsed");
        }
    }

    @Override
    public int read() {
        if (at == filled) {
            bufferStart += filled;
            at = 0;
            filled = (int) Math.min(buffer.length, end - bufferStart);
            file.read(bufferStart, buffer, filled);
        }
        return at == filled ? -1 : (buffer[at++] & 0xFF);
    }

    @Override
    public int read(byte[] target, int from, int length) {
        for (int count = 0; count < length; count++) {
            int next = read();
            if (next < 0) {
                return count == 0 ? -1 : count;
            }
            target[from + count] = (byte) next;
        }
        return length;
    }
}
