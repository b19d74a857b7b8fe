package io.cameliceberg.internal.commit;

import io.cameliceberg.internal.commit.MarkUpdate.PartRows;
import io.cameliceberg.internal.commit.SourceFile.FileVersion;
import io.cameliceberg.internal.commit.SourceFile.SourceFolder;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Which rows of a source file a table has; see {@link FileMarks}. Its text is stored in the table, so a change of format
 * needs a new {@link CommitStamp#FILE_PREFIX}.
 *
 * @param takeId the {@link SourceFile#takeId} of the poll that wrote it
 * @param parts the indexes of the split's parts that have rows in the table; a file that is not split has only part 0
 * @param folder the {@link SourceFolder#instance}
 */
record FileMark(
        CommitStamp stamp, long takeId, FileVersion version, BitSet parts, List<End> ends, String folder, String name) {
    /**
     * The last part of the file when it had that size. If the file has grown since, the part may have more rows.
     *
     * @param lastRowSize as in {@link PartRows#written}; it is left out of the text if it is 0
     */
    record End(int part, long rows, long size, int lastRowSize) {
        @Override
        public String toString() {
            return part + ":" + rows + ":" + size + (lastRowSize == 0 ? "" : ":" + lastRowSize);
        }

        private static End parse(String text) {
            String[] fields = text.split(":", -1);
            return new End(
                    Integer.parseInt(fields[0]),
                    Long.parseLong(fields[1]),
                    Long.parseLong(fields[2]),
                    fields.length > 3 ? Integer.parseInt(fields[3]) : 0);
        }
    }

    /** @param earlier null if the table has nothing of this file */
    static FileMark of(@Nullable FileMark earlier, MarkUpdate update, CommitStamp stamp) {
        SourceFile file = update.place.file();
        BitSet parts = (BitSet) update.parts.clone();
        List<End> ends = new ArrayList<>();
        End end = update.end();
        if (earlier != null) {
            parts.or(earlier.parts);
            for (End other : earlier.ends) {
                if (other.size() == end.size()) {
                    end = other.part() > end.part() ? other : end;
                } else if (!update.parts.get(other.part())) {
                    ends.add(other);
                }
            }
        }
        ends.add(end);
        return new FileMark(
                stamp, file.takeId, file.version(), parts, ends, file.folder().instance(), file.name());
    }

    /** The last row of a part that the table has, for the file at that size: 0, some, or {@link PartRows#ALL}. */
    long landedRows(int part, long size) {
        End end = earlierEnd(part, size);
        if (end != null) {
            return end.rows();
        }
        return parts.get(part) ? PartRows.ALL : 0;
    }

    /** Null unless the file ended in that part when it had another size. */
    @Nullable
    End earlierEnd(int part, long size) {
        return ends.stream()
                .filter(end -> end.part() == part && end.size() != size)
                .findFirst()
                .orElse(null);
    }

    String text() {
        return Stream.of(
                        stamp.text(),
                        takeId,
                        version.size(),
                        version.modified(),
                        version.checksum(),
                        deflate(parts),
                        ends.stream().map(End::toString).collect(Collectors.joining(";")),
                        folder,
                        URLEncoder.encode(name, StandardCharsets.UTF_8))
                .map(Object::toString)
                .collect(Collectors.joining(","));
    }

    /** Null if we did not write the text, which then is no proof that any rows landed. */
    static @Nullable FileMark parse(@Nullable String text) {
        CommitStamp stamp = text == null ? null : CommitStamp.parse(text);
        if (text == null || stamp == null) {
            return null;
        }
        String[] fields = text.split(",", -1);
        try {
            return new FileMark(
                    stamp,
                    Long.parseLong(fields[3]),
                    new FileVersion(Long.parseLong(fields[4]), Long.parseLong(fields[5]), Long.parseLong(fields[6])),
                    inflate(fields[7]),
                    Stream.of(fields[8].split(";", -1)).map(End::parse).toList(),
                    fields[9],
                    URLDecoder.decode(fields[10], StandardCharsets.UTF_8));
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException malformed) {
            return null;
        }
    }

    private static String deflate(BitSet bits) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new DeflaterOutputStream(bytes)) {
            out.write(bits.toByteArray());
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes.toByteArray());
    }

    private static BitSet inflate(String text) throws IOException {
        try (InputStream in = new InflaterInputStream(
                new ByteArrayInputStream(Base64.getUrlDecoder().decode(text)))) {
            return BitSet.valueOf(in.readAllBytes());
        }
    }
}
