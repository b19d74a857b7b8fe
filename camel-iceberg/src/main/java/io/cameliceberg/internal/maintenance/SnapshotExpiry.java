package io.cameliceberg.internal.maintenance;

import io.cameliceberg.internal.table.ExpiredSnapshots;
import io.cameliceberg.internal.table.TableVersion;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Expires snapshots, and then deletes the files that only they held. Iceberg chooses the snapshots. Its own cleanup is
 * not used: it compares locations as text, and holds them all in memory.
 */
final class SnapshotExpiry {
    private final MaintenanceContext job;
    private final SnapshotRetention retention;

    /** Those of every attempt, since one whose outcome was unknown may have landed. */
    private final Map<Long, Snapshot> tried = new LinkedHashMap<>();

    private final Set<String> statistics = new HashSet<>();
    private long filesDeleted;

    SnapshotExpiry(MaintenanceContext job, SnapshotRetention retention) {
        this.job = job;
        this.retention = retention;
    }

    Map<String, Long> run(TableVersion before) {
        List<Snapshot> expired = List.of();
        if (!retention.isOff()) {
            TableVersion after = job.table().change(job.options().commit().retries(), base -> expire(before, base));
            expired = tried.values().stream()
                    .filter(snapshot -> after.metadata().snapshot(snapshot.snapshotId()) == null)
                    .toList();
            for (Iterator<Snapshot> left = expired.iterator(); left.hasNext(); ) {
                deleteFilesOfSome(before, left);
            }
        }
        Map<String, Long> counts = new LinkedHashMap<>();
        counts.put("snapshotsExpired", (long) expired.size());
        counts.put("filesDeleted", filesDeleted);
        return counts;
    }

    private TableMetadata expire(TableVersion before, TableVersion version) {
        TableMetadata base = version.metadata();
        if (!Objects.equals(base.uuid(), before.metadata().uuid())) {
            tried.clear();
            return base;
        }
        job.requireMayDeleteFiles(base);
        long now = System.currentTimeMillis();
        Draft draft = new Draft(version);
        new BaseTable(draft, job.name(), report -> {})
                .expireSnapshots()
                .expireOlderThan(retention.cutoff(base, now))
                .retainLast(retention.minSnapshots())
                .cleanupLevel(ExpireSnapshots.CleanupLevel.NONE)
                .commit();
        List<Snapshot> removed = base.snapshots().stream()
                .filter(snapshot -> draft.current().snapshot(snapshot.snapshotId()) == null)
                .toList();
        removed.forEach(snapshot -> tried.put(snapshot.snapshotId(), snapshot));
        statistics.addAll(ReachableFiles.statistics(base));
        return ExpiredSnapshots.record(draft.current(), removed, now);
    }

    /** What points to a file is deleted after it, so that a rival who misses a manifest has nothing left to do. */
    private void deleteFilesOfSome(TableVersion table, Iterator<Snapshot> expired) {
        ReachableFiles held = new ReachableFiles(job, table);
        DeletionCandidates pointers = new DeletionCandidates(job.memoryBytes() / 4);
        Map<String, ManifestFile> manifests = new HashMap<>();
        statistics.forEach(pointers::add);
        statistics.clear();
        do {
            job.checkNotStopped();
            Snapshot snapshot = expired.next();
            String list = snapshot.manifestListLocation();
            unlessMissing(table, list, () -> {
                for (ManifestFile manifest : ReachableFiles.manifests(table, snapshot)) {
                    if (manifests.putIfAbsent(manifest.path(), manifest) == null) {
                        pointers.add(manifest.path());
                    }
                }
                if (list != null) {
                    pointers.add(list);
                }
            });
        } while (expired.hasNext() && !pointers.isFull());
        held.spareMetadata(pointers);

        DeletionCandidates content = new DeletionCandidates(job.memoryBytes() / 4);
        for (String location : pointers.locations()) {
            job.checkNotStopped();
            ManifestFile manifest = manifests.get(location);
            if (manifest != null) {
                unlessMissing(table, location, () -> ReachableFiles.forEachLiveFile(table, manifest, content::add));
            }
            if (content.isFull()) {
                filesDeleted += held.spareAll(content).delete(table.io());
            }
        }
        filesDeleted += held.spareAll(content).delete(table.io());
        filesDeleted += pointers.delete(table.io());
    }

    /** Another writer may have expired the same snapshots. */
    private static void unlessMissing(TableVersion table, @Nullable String location, Runnable read) {
        try {
            read.run();
        } catch (RuntimeException failure) {
            if (location == null || table.io().newInputFile(location).exists()) {
                throw failure;
            }
        }
    }

    /** Keeps the metadata that the library commits, instead of sending it. */
    private static final class Draft extends StaticTableOperations {
        private TableMetadata metadata;

        Draft(TableVersion base) {
            super(base.metadata(), base.io());
            this.metadata = base.metadata();
        }

        @Override
        public TableMetadata current() {
            return metadata;
        }

        @Override
        public void commit(TableMetadata base, TableMetadata changed) {
            metadata = changed;
        }
    }
}
