package io.cameliceberg.internal.format.archive;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.BodyFault;
import io.cameliceberg.internal.format.Excerpts;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.apache.commons.io.function.IOSupplier;

/**
 * Stands on both sides of a library that decodes a file, to tell two failures apart that both come as an IOException.
 * If the source has failed, as when a connection breaks, its exception is thrown as it was, and a retry may help. Whatever
 * else the library throws is damage, and becomes a {@link BodyFault}.
 */
public final class DamageGuard {
    /** The most input that a library may take in one call. It may be keeping all of that in the heap. */
    private static final int MAX_INPUT_BYTES = 32 << 20;

    /** The most output that a library is asked for in one call, so that sound input stays far below that limit. */
    private static final int MAX_OUTPUT_BYTES = 1 << 20;

    private static final int BUFFER_BYTES = 16 << 10;

    /** Unchecked, so that no library takes it for the end of its input. */
    private static final class SourceFailure extends RuntimeException {
        private static final long serialVersionUID = 1L;

        SourceFailure(Exception cause) {
            super(cause);
        }
    }

    private final String format;
    private final InputStream source;
    private long inputOfCall;

    /** @param format such as "gzip" */
    public DamageGuard(String format, InputStream packed) {
        this.format = format;
        this.source = new BufferedInputStream(new Source(packed), BUFFER_BYTES);
    }

    /** What the library reads, but only within {@link #call} or a stream from {@link #watch}. It needs no closing. */
    public InputStream source() {
        return source;
    }

    public <T> T call(IOSupplier<T> library) throws IOException {
        inputOfCall = 0;
        try {
            return library.get();
        } catch (SourceFailure failure) {
            if (failure.getCause() instanceof IOException checked) {
                throw checked;
            }
            throw failure.getCause() instanceof RuntimeException unchecked ? unchecked : failure;
        } catch (BodyFault fault) {
            throw fault;
        } catch (IOException | RuntimeException damage) {
            throw damaged(damage);
        }
    }

    /** Makes each read of the library's output a {@link #call}. */
    public InputStream watch(InputStream unpacked) {
        return new BulkInputStream() {
            @Override
            public int read(byte[] bytes, int from, int length) throws IOException {
                return call(() -> unpacked.read(bytes, from, Math.min(length, MAX_OUTPUT_BYTES)));
            }

            @Override
            public void close() throws IOException {
                unpacked.close();
            }
        };
    }

    public BodyFault damaged(Exception damage) {
        String reason = damage instanceof EOFException || damage.getMessage() == null
                ? ""
                : " (" + Excerpts.of(damage.getMessage()) + ")";
        return new BodyFault(
                ErrorCode.INVALID_ROW,
                "the " + format + " file is damaged or cut short" + reason + ". Get a whole copy of it.");
    }

    private final class Source extends BulkInputStream {
        private final InputStream packed;

        Source(InputStream packed) {
            this.packed = packed;
        }

        @Override
        public int read(byte[] bytes, int from, int length) {
            if (inputOfCall > MAX_INPUT_BYTES) {
                throw new BodyFault(
                        ErrorCode.LIMIT_EXCEEDED,
                        "the " + format + " file cannot be read as a stream: over " + (MAX_INPUT_BYTES >> 20)
                                + " MiB of it in a row are a header, or are stored with no length before them. Write it"
                                + " again, with compression.");
            }
            try {
                int count = packed.read(bytes, from, length);
                inputOfCall += count;
                return count;
            } catch (IOException | RuntimeException failure) {
                throw new SourceFailure(failure);
            }
        }
    }
}
