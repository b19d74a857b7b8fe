package io.cameliceberg.internal.parquet;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import io.airlift.compress.lz4.Lz4Compressor;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPOutputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;

/**
 * Hands whole pages to the libraries behind Parquet's codecs. Parquet's own adapters need a Hadoop configuration and
 * set up a stream for each page, which costs more than compressing a small one.
 */
final class PageCompressor implements BytesInputCompressor {
    private final Codec codec;
    private final ByteSink out = new ByteSink();
    private @Nullable ZstdCompressCtx zstd;
    private @Nullable Lz4Compressor lz4;

    PageCompressor(Codec codec) {
        this.codec = codec;
    }

    /** The result is good until the next call. */
    @Override
    public BytesInput compress(BytesInput page) throws IOException {
        if (codec.compression() == Compression.UNCOMPRESSED) {
            return page;
        }
        int length = Math.toIntExact(page.size());
        ByteBuffer view = page.toInputStream().slice(length);
        byte[] source = view.array();
        int from = view.arrayOffset() + view.position();
        out.resize(0);
        switch (codec.compression()) {
            case ZSTD -> zstd(source, from, length);
            case LZ4 -> lz4(source, from, length);
            case GZIP -> gzip(source, from, length);
            default ->
                out.resize(Snappy.compress(source, from, length, out.reserve(Snappy.maxCompressedLength(length)), 0));
        }
        return out.view();
    }

    private void zstd(byte[] source, int from, int length) {
        if (zstd == null) {
            zstd = new ZstdCompressCtx().setLevel(codec.level());
        }
        byte[] target = out.reserve(Math.toIntExact(Zstd.compressBound(length)));
        out.resize(zstd.compressByteArray(target, 0, target.length, source, from, length));
    }

    private void lz4(byte[] source, int from, int length) {
        if (lz4 == null) {
            lz4 = new Lz4Compressor();
        }
        byte[] target = out.reserve(lz4.maxCompressedLength(length));
        out.resize(lz4.compress(source, from, length, target, 0, target.length));
    }

    private void gzip(byte[] source, int from, int length) throws IOException {
        try (OutputStream gzip = new LeveledGzip(out, codec.level())) {
            gzip.write(source, from, length);
        }
    }

    @Override
    public CompressionCodecName getCodecName() {
        return switch (codec.compression()) {
            case UNCOMPRESSED -> CompressionCodecName.UNCOMPRESSED;
            case SNAPPY -> CompressionCodecName.SNAPPY;
            case GZIP -> CompressionCodecName.GZIP;
            case LZ4 -> CompressionCodecName.LZ4_RAW;
            case ZSTD -> CompressionCodecName.ZSTD;
        };
    }

    long heapBytes() {
        return out.array().length;
    }

    /** Frees the native memory. */
    @Override
    public void release() {
        if (zstd != null) {
            zstd.close();
            zstd = null;
        }
    }

    private static final class LeveledGzip extends GZIPOutputStream {
        LeveledGzip(OutputStream target, int level) throws IOException {
            super(target, 8192);
            def.setLevel(level);
        }
    }
}
