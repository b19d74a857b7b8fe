package io.cameliceberg.internal.format.archive;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.BodyFault;
import io.cameliceberg.internal.format.Excerpts;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Set;
import java.util.function.Function;
import java.util.zip.CRC32;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.deflate.DeflateCompressorInputStream;
import org.apache.commons.compress.compressors.deflate.DeflateParameters;
import org.apache.commons.compress.compressors.snappy.SnappyCompressorInputStream;
import org.apache.commons.compress.compressors.xz.XZUtils;
import org.jspecify.annotations.Nullable;

/**
 * Unpacks the blocks of an Avro container file as streams. Avro's own reader is not used, because it allocates whatever
 * size a block claims, and takes a file that was cut inside a block for one that ends there.
 */
public final class AvroBlocks implements Closeable {
    private static final Set<String> CODECS = Set.of("null", "deflate", "snappy", "zstandard", "bzip2", "xz");

    /** Snappy's writers look back no further. */
    private static final int SNAPPY_WINDOW_BYTES = 64 << 10;

    /** Enough for xz's highest level. */
    private static final int XZ_MEMORY_KB = 66 << 10;

    /** Its content ends only once the block's checksum and closing marker have been checked. */
    public record Block(long rows, InputStream content) {}

    private final DamageGuard guard;
    private final InputStream in;
    private final Decoder numbers;
    private final byte[] marker;
    private String schema = "";
    private String codec = DataFileConstants.NULL_CODEC;
    private InputStream unpacked = InputStream.nullInputStream();

    public AvroBlocks(InputStream file) throws IOException {
        this.guard = new DamageGuard("Avro", file);
        this.in = guard.source();
        this.numbers = DecoderFactory.get().directBinaryDecoder(in, null);
        this.marker = guard.call(this::readHeader);
    }

    /** Returns the marker that ends each block. */
    private byte[] readHeader() throws IOException {
        if (!Arrays.equals(in.readNBytes(DataFileConstants.MAGIC.length), DataFileConstants.MAGIC)) {
            throw new BodyFault(
                    ErrorCode.INVALID_ROW,
                    "it does not start as an Avro container file does. Leave format unset or, for values with a schema"
                            + " id, set schemaRegistryUrl.");
        }
        for (long entries = numbers.readMapStart(); entries > 0; entries = numbers.readMapStart()) {
            for (long i = 0; i < entries; i++) {
                String key = readText();
                String value = readText();
                schema = key.equals(DataFileConstants.SCHEMA) ? value : schema;
                codec = key.equals(DataFileConstants.CODEC) ? value : codec;
            }
        }
        if (!CODECS.contains(codec)) {
            throw unknownCodec("Write it with deflate, snappy or zstandard.");
        } else if (codec.equals(DataFileConstants.XZ_CODEC) && !XZUtils.isXZCompressionAvailable()) {
            throw unknownCodec("Add org.tukaani:xz to the class path.");
        }
        return readFully(DataFileConstants.SYNC_SIZE);
    }

    private String readText() throws IOException {
        return new String(readFully(Math.toIntExact(numbers.readLong())), StandardCharsets.UTF_8);
    }

    /** Allocates only as much as is really there. */
    private byte[] readFully(int length) throws IOException {
        byte[] bytes = in.readNBytes(length);
        if (bytes.length < length) {
            throw new EOFException();
        }
        return bytes;
    }

    /** What the parser throws counts as damage. */
    public <T> T parseSchema(Function<String, T> parser) throws IOException {
        return guard.call(() -> parser.apply(schema));
    }

    /** The next block, once the one before has been read to its end. Null after the last. */
    public @Nullable Block next() throws IOException {
        unpacked.close();
        return guard.call(this::isAtEnd) ? null : guard.call(this::readBlock);
    }

    private boolean isAtEnd() throws IOException {
        in.mark(1);
        boolean isAtEnd = in.read() < 0;
        in.reset();
        return isAtEnd;
    }

    private Block readBlock() throws IOException {
        long rows = numbers.readLong();
        long size = numbers.readLong() - (hasChecksum() ? Integer.BYTES : 0);
        if (rows < 0 || size < 0) {
            throw new IOException("a block has a negative length");
        }
        InputStream packed = new Packed(size);
        unpacked = unpack(packed);
        return new Block(rows, guard.watch(new Content(packed)));
    }

    private boolean hasChecksum() {
        return codec.equals(DataFileConstants.SNAPPY_CODEC);
    }

    private InputStream unpack(InputStream packed) throws IOException {
        return switch (codec) {
            case DataFileConstants.NULL_CODEC -> packed;
            case DataFileConstants.DEFLATE_CODEC -> {
                DeflateParameters raw = new DeflateParameters();
                raw.setWithZlibHeader(false);
                yield new DeflateCompressorInputStream(packed, raw);
            }
            case DataFileConstants.SNAPPY_CODEC -> new SnappyCompressorInputStream(packed, SNAPPY_WINDOW_BYTES);
            case DataFileConstants.ZSTANDARD_CODEC -> ZstdFrames.unpack(packed);
            case DataFileConstants.BZIP2_CODEC -> new BZip2CompressorInputStream(packed);
            default ->
                new CompressorStreamFactory(false, XZ_MEMORY_KB)
                        .createCompressorInputStream(CompressorStreamFactory.XZ, packed);
        };
    }

    private BodyFault unknownCodec(String cure) {
        return new BodyFault(ErrorCode.INVALID_ROW, "the Avro file has the codec " + Excerpts.of(codec) + ". " + cure);
    }

    /** The stored bytes of one block. */
    private final class Packed extends InputStream {
        private long left;

        Packed(long size) {
            this.left = size;
        }

        @Override
        public int read() throws IOException {
            if (left == 0) {
                return -1;
            }
            left--;
            return present(in.read());
        }

        @Override
        public int read(byte[] bytes, int from, int length) throws IOException {
            if (left == 0) {
                return length == 0 ? 0 : -1;
            }
            int count = present(in.read(bytes, from, (int) Math.min(length, left)));
            left -= count;
            return count;
        }

        private static int present(int result) throws EOFException {
            if (result < 0) {
                throw new EOFException();
            }
            return result;
        }
    }

    private final class Content extends BulkInputStream {
        private final InputStream packed;
        private final CRC32 checksum = new CRC32();
        private boolean hasEnded;

        Content(InputStream packed) {
            this.packed = packed;
        }

        @Override
        public int read(byte[] bytes, int from, int length) throws IOException {
            int count = hasEnded ? -1 : unpacked.read(bytes, from, length);
            if (count >= 0) {
                checksum.update(bytes, from, count);
            } else if (!hasEnded) {
                hasEnded = true;
                check();
            }
            return count;
        }

        private void check() throws IOException {
            // Python's writers leave a part of zlib's checksum behind a deflated block.
            packed.transferTo(OutputStream.nullOutputStream());
            if (hasChecksum() && ByteBuffer.wrap(readFully(Integer.BYTES)).getInt() != (int) checksum.getValue()) {
                throw new IOException("a block does not have its checksum");
            } else if (!Arrays.equals(readFully(marker.length), marker)) {
                throw new IOException("a block does not end with the file's marker");
            }
        }
    }

    public BodyFault damaged(Exception damage) {
        return guard.damaged(damage);
    }

    @Override
    public void close() throws IOException {
        unpacked.close();
    }
}
