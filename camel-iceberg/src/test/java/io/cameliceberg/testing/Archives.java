package io.cameliceberg.testing;

import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.io.function.IOFunction;

/** Packs test data. Content is bytes, or text that becomes UTF-8. */
public final class Archives {
    private Archives() {}

    public static byte[] gzip(Object content) {
        return pack(GZIPOutputStream::new, content);
    }

    /** With a checksum, as the zstd command writes it. */
    public static byte[] zstd(Object content) {
        return pack(out -> new ZstdOutputStream(out).setChecksum(true), content);
    }

    /** Takes the name and the content of each entry in turn. */
    public static byte[] zip(Object... entries) {
        return zipWithNamesIn(StandardCharsets.UTF_8, entries);
    }

    public static byte[] zipWithNamesIn(Charset charset, Object... entries) {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(packed, charset)) {
            for (int i = 0; i < entries.length; i += 2) {
                ZipEntry entry = new ZipEntry((String) entries[i]);
                entry.setTime(1_700_000_000_000L);
                zip.putNextEntry(entry);
                zip.write(join(entries[i + 1]));
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        return packed.toByteArray();
    }

    public static byte[] join(Object... parts) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (Object part : parts) {
            all.writeBytes(
                    part instanceof byte[] bytes ? bytes : part.toString().getBytes(StandardCharsets.UTF_8));
        }
        return all.toByteArray();
    }

    private static byte[] pack(IOFunction<OutputStream, OutputStream> packer, Object content) {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = packer.apply(packed)) {
            out.write(join(content));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        return packed.toByteArray();
    }
}
