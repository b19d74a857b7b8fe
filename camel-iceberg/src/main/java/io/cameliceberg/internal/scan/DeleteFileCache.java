package io.cameliceberg.internal.scan;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.data.DeleteFilter;
import org.apache.iceberg.data.DeleteLoader;
import org.apache.iceberg.data.GenericDeleteFilter;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.StructType;
import org.apache.iceberg.util.StructLikeSet;
import org.jspecify.annotations.Nullable;

/** Reads delete files on the calling thread. It caches the small ones, since one may apply to many data files. */
final class DeleteFileCache {
    /** By Iceberg's estimates, which count only the values. As objects they take up to twenty times as much. */
    private static final long MAX_CACHED_BYTES = 1 << 20;

    private static final long ENTRY_BYTES = 64;

    private record Entry(Object deletes, long bytes) {}

    /** @param columns null for position deletes */
    private record Key(String location, @Nullable StructType columns) {}

    /** Opens an equality delete file. */
    @FunctionalInterface
    interface Keys {
        CloseableIterable<Record> read(DeleteFile file, Schema columns);
    }

    private final FileIO io;
    private final Cache<Key, Entry> cache = Caffeine.newBuilder()
            .maximumWeight(MAX_CACHED_BYTES)
            .weigher((Key key, Entry entry) -> (int) entry.bytes())
            .executor(Runnable::run)
            .build();

    DeleteFileCache(FileIO io) {
        this.io = io;
    }

    /** @param schema holds the columns of the task's equality deletes */
    DeleteFilter<Record> filter(FileScanTask task, Schema schema, Keys keys) {
        return new GenericDeleteFilter(io, task, schema, schema) {
            @Override
            protected DeleteLoader newDeleteLoader() {
                return new Loader(keys);
            }
        };
    }

    /** @param files position delete files, or a deletion vector */
    PositionDeleteIndex positions(List<DeleteFile> files, String dataFile, Keys keys) {
        return new Loader(keys).loadPositionDeletes(files, dataFile);
    }

    @SuppressWarnings("unchecked")
    private <V> V cached(Key key, Supplier<V> read, long bytes) {
        return (V) cache.get(key, any -> new Entry(read.get(), bytes + ENTRY_BYTES))
                .deletes();
    }

    private final class Loader extends BaseDeleteLoader {
        private final Keys keys;

        Loader(Keys keys) {
            super(io::newInputFile, null);
            this.keys = keys;
        }

        /**
         * Iceberg's own loader loses keys: it reuses the byte array of a fixed column, and one wrapper for all nested
         * structs.
         */
        @Override
        public StructLikeSet loadEqualityDeletes(Iterable<DeleteFile> files, Schema columns) {
            long keyBytes =
                    columns.columns().stream().mapToLong(TypeUtil::estimateSize).sum();
            StructLikeSet all = StructLikeSet.create(columns.asStruct());
            for (DeleteFile file : files) {
                long bytes = file.recordCount() * keyBytes;
                all.addAll(
                        canCache(bytes)
                                ? cached(new Key(file.location(), columns.asStruct()), () -> read(file, columns), bytes)
                                : read(file, columns));
            }
            return all;
        }

        private List<StructLike> read(DeleteFile file, Schema columns) {
            StructType struct = columns.asStruct();
            InternalRecordWrapper shared = new InternalRecordWrapper(struct);
            // The copies of a wrapper share the wrappers of its structs.
            boolean nested =
                    struct.fields().stream().anyMatch(field -> field.type().isStructType());
            List<StructLike> found = new ArrayList<>();
            FileTasks.forEach(
                    keys.read(file, columns),
                    row -> found.add(nested ? new InternalRecordWrapper(struct).wrap(row) : shared.copyFor(row)));
            return found;
        }

        @Override
        protected boolean canCache(long bytes) {
            return bytes < MAX_CACHED_BYTES;
        }

        @Override
        protected <V> V getOrLoad(String location, Supplier<V> read, long bytes) {
            return cached(new Key(location, null), read, bytes);
        }
    }
}
