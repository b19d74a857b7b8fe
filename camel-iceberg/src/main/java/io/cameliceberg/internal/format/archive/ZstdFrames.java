package io.cameliceberg.internal.format.archive;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;

/**
 * Feeds zstd-jni so that it notices a cut. By itself it misses one if the cut frame came in the same read as the end of a
 * whole frame. So each read holds its last byte back, and the last byte of the file comes in a read of its own.
 * {@code DamagedFilesTest} cuts a file of two frames at every byte.
 */
public final class ZstdFrames extends PushbackInputStream {
    private ZstdFrames(InputStream packed) {
        super(packed);
    }

    /** The result holds native memory until it is closed. */
    public static InputStream unpack(InputStream packed) throws IOException {
        return new ZstdInputStreamNoFinalizer(new ZstdFrames(packed), RecyclingBufferPool.INSTANCE);
    }

    @Override
    public int read(byte[] bytes, int from, int length) throws IOException {
        int count = super.read(bytes, from, length);
        if (count > 1) {
            unread(bytes[from + --count]);
        }
        return count;
    }
}
