package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.memory.TempFile;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/**
 * Finds the ids that have come before, among more than fit in memory. The ids are hashes, so their first bits spread them
 * evenly over temporary files, which are then read one at a time.
 */
final class RepeatedIds implements Closeable {
    /** For an id that only makes later ones count as repeats. */
    static final int NO_INDEX = -1;

    /** About 8 MB as a set. */
    private static final int IDS_PER_FILE = 100_000;

    private static final int MAX_FILES = 512;
    private static final int ENTRY_BYTES = 2 * Long.BYTES + Integer.BYTES;

    private final Path folder;
    private final int fileCount;
    private final List<TempFile> files = new ArrayList<>();
    private final List<DataOutputStream> outputs = new ArrayList<>();

    RepeatedIds(long expected, Path folder) {
        this.folder = folder;
        this.fileCount = (int) Math.min(MAX_FILES, expected / IDS_PER_FILE + 1);
    }

    void add(UUID id, int index) throws IOException {
        while (files.size() < fileCount) {
            TempFile file = TempFile.create(folder);
            files.add(file);
            outputs.add(new DataOutputStream(new BufferedOutputStream(file)));
        }
        DataOutputStream out = outputs.get(Math.floorMod(id.getMostSignificantBits(), fileCount));
        write(id, out);
        out.writeInt(index);
    }

    /** The indexes of the ids that equal one which was added earlier. */
    BitSet find() throws IOException {
        BitSet repeats = new BitSet();
        for (int i = 0; i < files.size(); i++) {
            outputs.get(i).flush();
            TempFile file = files.get(i);
            DataInputStream in = new DataInputStream(new BufferedInputStream(file.newInputStream(0, file.size())));
            Set<UUID> seen = new HashSet<>();
            for (long left = file.size() / ENTRY_BYTES; left > 0; left--) {
                boolean isNew = seen.add(read(in));
                int index = in.readInt();
                if (!isNew && index != NO_INDEX) {
                    repeats.set(index);
                }
            }
        }
        return repeats;
    }

    static void write(UUID id, DataOutputStream out) throws IOException {
        out.writeLong(id.getMostSignificantBits());
        out.writeLong(id.getLeastSignificantBits());
    }

    static UUID read(DataInputStream in) throws IOException {
        return new UUID(in.readLong(), in.readLong());
    }

    @Override
    public void close() {
        files.forEach(TempFile::close);
    }
}
