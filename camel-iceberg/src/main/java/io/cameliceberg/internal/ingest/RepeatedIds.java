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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Finds the ids that have come before, among more than fit in memory. The ids are hashes, so their first bits spread them
 * evenly over temporary files, which are then read one at a time.
 */
final class RepeatedIds implements Closeable {
    /** Marks an entry of {@link #remember}. */
    private static final int NO_INDEX = -1;

    /** About 10 MB as a map. */
    private static final int IDS_PER_FILE = 100_000;

    private static final int MAX_FILES = 512;
    private static final int ENTRY_BYTES = (3 * Long.BYTES) + Integer.BYTES;

    private final Path folder;
    private final int fileCount;
    private final List<TempFile> files = new ArrayList<>();
    private final List<DataOutputStream> outputs = new ArrayList<>();

    RepeatedIds(long expected, Path folder) {
        this.folder = folder;
        this.fileCount = (int) Math.min(MAX_FILES, expected / IDS_PER_FILE + 1);
    }

    /** Makes later checks of the id find it, whatever their time. */
    void remember(UUID id) throws IOException {
        remember(id, Long.MAX_VALUE);
    }

    void remember(UUID id, long time) throws IOException {
        add(id, NO_INDEX, time);
    }

    /** Makes {@link #find} return the index if the id has been remembered so far. */
    void check(UUID id, int index) throws IOException {
        check(id, index, Long.MIN_VALUE);
    }

    /** As {@link #check(UUID, int)}, but only if it was remembered with a later time. */
    void check(UUID id, int index, long time) throws IOException {
        add(id, index, time);
    }

    private void add(UUID id, int index, long time) throws IOException {
        while (files.size() < fileCount) {
            TempFile file = TempFile.create(folder);
            files.add(file);
            outputs.add(new DataOutputStream(new BufferedOutputStream(file)));
        }
        DataOutputStream out = outputs.get(Math.floorMod(id.getMostSignificantBits(), fileCount));
        write(id, out);
        out.writeInt(index);
        out.writeLong(time);
    }

    BitSet find() throws IOException {
        BitSet repeats = new BitSet();
        for (int i = 0; i < files.size(); i++) {
            outputs.get(i).flush();
            TempFile file = files.get(i);
            DataInputStream in = new DataInputStream(new BufferedInputStream(file.newInputStream(0, file.size())));
            Map<UUID, Long> seen = new HashMap<>();
            for (long left = file.size() / ENTRY_BYTES; left > 0; left--) {
                UUID id = read(in);
                int index = in.readInt();
                long time = in.readLong();
                if (index == NO_INDEX) {
                    seen.merge(id, time, Math::max);
                } else if (seen.getOrDefault(id, Long.MIN_VALUE) > time) {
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
