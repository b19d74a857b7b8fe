package io.cameliceberg.internal.maintenance;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SupportsBulkOperations;

/** Files that will be deleted, unless they are first spared under any spelling of their location. */
final class DeletionCandidates {
    private static final int ENTRY_BYTES = 800;

    private final long capacity;
    private final Map<String, String> byIdentity = new LinkedHashMap<>();

    /** Tells quickly that a file is not here, as most are not. */
    private final Set<String> names = new HashSet<>();

    DeletionCandidates(long memoryBytes) {
        this.capacity = memoryBytes / ENTRY_BYTES;
    }

    void add(String location) {
        byIdentity.put(FileLocations.identity(location), location);
        names.add(FileLocations.name(location));
    }

    void spare(String location) {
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

    /** Empties the list, and returns how many files it had. One that is gone already is no failure. */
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
