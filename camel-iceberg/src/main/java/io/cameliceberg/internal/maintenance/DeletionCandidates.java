package io.cameliceberg.internal.maintenance;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SupportsBulkOperations;

/** Files that are to be deleted, unless a snapshot turns out to hold them under any spelling of their location. */
final class DeletionCandidates {
    private static final int ENTRY_BYTES = 800;

    private final long capacity;
    private final Map<String, String> byIdentity = new LinkedHashMap<>();

    /** The bare file names. They show without I/O that a file is no candidate, as most are not. */
    private final Set<String> names = new HashSet<>();

    DeletionCandidates(long memoryBytes) {
        this.capacity = memoryBytes / ENTRY_BYTES;
    }

    void add(String location) {
        byIdentity.put(FileLocations.identity(location), location);
        names.add(FileLocations.name(location));
    }

    void keep(String location) {
        if (names.contains(FileLocations.name(location))) {
            byIdentity.remove(FileLocations.identity(location));
        }
    }

    boolean isEmpty() {
        return byIdentity.isEmpty();
    }

    boolean isFull() {
        return byIdentity.size() >= capacity;
    }

    List<String> locations() {
        return List.copyOf(byIdentity.values());
    }

    void clear() {
        byIdentity.clear();
        names.clear();
    }

    /** Deletes the files, clears the list, and returns their number. A file that is already gone is no failure. */
    int delete(FileIO io) {
        List<String> locations = locations();
        clear();
        try {
            if (io instanceof SupportsBulkOperations bulk && !locations.isEmpty()) {
                bulk.deleteFiles(locations);
            } else {
                locations.forEach(io::deleteFile);
            }
        } catch (RuntimeException failure) {
            for (String location : locations) {
                if (io.newInputFile(location).exists()) {
                    io.deleteFile(location);
                }
            }
        }
        return locations.size();
    }
}
