package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.memory.MemoryShare;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;

/** The rows that did not fit in memory: an external merge sort by partition and sort order. */
final class SpilledRows {
    private static final long MOST_MERGE_BYTES = 32 << 20;

    /** Taken even when refused: with less, the passes would be too many. */
    private static final long LEAST_MERGE_BYTES = 1 << 20;

    private final FileLayout layout;

    /** The file with the runs, and during a pass the one that takes its place. */
    private final List<SpillFile> files = new ArrayList<>();

    private long mergeBytes;

    SpilledRows(FileLayout layout) {
        this.layout = layout;
    }

    boolean isEmpty() {
        return files.isEmpty();
    }

    void addRun(SpillFile.FrameSource source) throws IOException {
        (files.isEmpty() ? newFile() : files.get(0)).addRun(source);
    }

    private SpillFile newFile() throws IOException {
        SpillFile file = new SpillFile(layout);
        files.add(file);
        return file;
    }

    /**
     * Hands over all rows in order, and deletes the files.
     *
     * @param memory takes the merge's own bytes, and adds the writer's others
     */
    void drain(MemoryShare memory, FrameSink sink) throws IOException {
        long needed =
                files.get(0).runs().stream().mapToLong(SpillFile.Run::heapBytes).sum();
        mergeBytes = LEAST_MERGE_BYTES;
        // Asking for twice the next step leaves as much again for the row group that the rows go to.
        while (mergeBytes < Math.min(needed, MOST_MERGE_BYTES) && memory.hold(4 * mergeBytes)) {
            mergeBytes *= 2;
        }
        while (true) {
            SpillFile input = files.get(0);
            List<List<SpillFile.Run>> groups = groups(input.runs());
            if (groups.size() == 1) {
                merge(input, groups.get(0), sink);
                break;
            }
            SpillFile output = newFile();
            for (List<SpillFile.Run> group : groups) {
                memory.hold(mergeBytes);
                output.addRun(frames -> merge(input, group, frames));
            }
            files.remove(0).delete();
        }
        delete();
    }

    /** Neighbours that can be read side by side; at least two, so that every pass gains. */
    private List<List<SpillFile.Run>> groups(List<SpillFile.Run> runs) {
        List<List<SpillFile.Run>> groups = new ArrayList<>();
        int from = 0;
        long bytes = 0;
        for (int i = 0; i < runs.size(); i++) {
            if (i - from >= 2 && bytes + runs.get(i).heapBytes() > mergeBytes) {
                groups.add(runs.subList(from, i));
                from = i;
                bytes = 0;
            }
            bytes += runs.get(i).heapBytes();
        }
        groups.add(runs.subList(from, runs.size()));
        return groups;
    }

    private void merge(SpillFile file, List<SpillFile.Run> runs, FrameSink sink) throws IOException {
        try (FileChannel channel = file.open()) {
            ByteSink scratch = new ByteSink();
            PriorityQueue<RunReader> others = new PriorityQueue<>(RunReader::compare);
            for (SpillFile.Run run : runs) {
                RunReader reader = new RunReader(layout, channel, run, scratch);
                if (reader.nextFrame()) {
                    others.add(reader);
                }
            }
            MergedFrame merged = new MergedFrame(layout);
            for (RunReader first = others.poll(); first != null; ) {
                boolean hasRow = first.take(merged);
                if (!hasRow) {
                    first.copyTaken(merged);
                    hasRow = first.nextFrame();
                }
                if (merged.isFull() || (!hasRow && others.isEmpty())) {
                    first.copyTaken(merged);
                    others.forEach(reader -> reader.copyTaken(merged));
                    merged.emitTo(sink);
                }
                if (!hasRow) {
                    first = others.poll();
                } else if (!others.isEmpty() && first.compare(others.element()) > 0) {
                    RunReader next = others.poll();
                    others.add(first);
                    first = next;
                }
            }
        }
    }

    long heapBytes() {
        return mergeBytes;
    }

    void delete() {
        files.forEach(SpillFile::delete);
        files.clear();
        mergeBytes = 0;
    }
}
