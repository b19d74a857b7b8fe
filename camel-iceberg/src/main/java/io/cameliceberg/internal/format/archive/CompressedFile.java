package io.cameliceberg.internal.format.archive;

import java.io.IOException;
import java.io.InputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.jspecify.annotations.Nullable;

/** Gzip or zstd: one file, in any number of members or frames. */
final class CompressedFile implements Archive {
    private final InputStream content;
    private @Nullable Entry unread;

    private CompressedFile(@Nullable String name, InputStream content) {
        this.content = content;
        this.unread = new Entry(name, true, content);
    }

    /** The JDK's own class would take a damaged second member, or a pause of the source, for the end of the file. */
    static Archive gzip(InputStream packed) throws IOException {
        DamageGuard guard = new DamageGuard("gzip", packed);
        GzipCompressorInputStream gzip = guard.call(() -> GzipCompressorInputStream.builder()
                .setInputStream(guard.source())
                .setDecompressConcatenated(true)
                .get());
        return new CompressedFile(gzip.getMetaData().getFileName(), guard.watch(gzip));
    }

    static Archive zstd(InputStream packed) throws IOException {
        DamageGuard guard = new DamageGuard("zstd", packed);
        return new CompressedFile(null, guard.watch(ZstdFrames.unpack(guard.source())));
    }

    @Override
    public @Nullable Entry next() {
        Entry entry = unread;
        unread = null;
        return entry;
    }

    @Override
    public boolean hasNamedEntries() {
        return false;
    }

    @Override
    public void close() throws IOException {
        content.close();
    }
}
